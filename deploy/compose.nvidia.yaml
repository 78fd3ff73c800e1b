# Adds every NVIDIA card to compose.yaml, and refuses to start without one.
services:
  fractile:
    command: [serve, --require-gpu]
    deploy:
      resources:
        reservations:
          devices:
            - { driver: nvidia, count: all, capabilities: [gpu] }
