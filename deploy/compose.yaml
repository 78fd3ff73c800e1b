# docker compose -f deploy/compose.yaml up
# On a host with an NVIDIA card, add: -f deploy/compose.nvidia.yaml
name: fractile
services:
  fractile:
    image: fractile
    build:
      context: ..
      dockerfile: deploy/Dockerfile
    ports: ["127.0.0.1:8080:8080"]
    volumes: ["history:/data"]
    read_only: true
    tmpfs: [/tmp]
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    restart: unless-stopped
    stop_grace_period: 30s # beyond --grace-seconds
volumes:
  history:
