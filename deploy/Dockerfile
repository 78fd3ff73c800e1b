# From the repository's root: docker build -f deploy/Dockerfile -t fractile .
# For mp4 and webm videos, add: --build-arg PACKAGES=ffmpeg
ARG BASE=debian:12-slim

FROM ${BASE} AS build
WORKDIR /src
COPY dev ./
RUN ./dev packages
COPY . .
RUN ./dev deb

FROM ${BASE}
ARG PACKAGES=
COPY --from=build /src/build/release/fractile_*.deb /tmp/
# NVIDIA's container toolkit mounts the driver, but not always the file that names it to OpenCL.
RUN apt-get update \
    && apt-get install -y --no-install-recommends /tmp/fractile_*.deb ${PACKAGES} \
    && rm -rf /tmp/fractile_*.deb /var/lib/apt/lists/* \
    && mkdir -p /etc/OpenCL/vendors \
    && echo libnvidia-opencl.so.1 >/etc/OpenCL/vendors/nvidia.icd \
    && useradd --uid 10001 --user-group --home-dir /data --shell /usr/sbin/nologin fractile \
    && install -d -o fractile -g fractile /data

# Everything that is written goes to /data, so the root can be read-only: the history, the compiled
# kernels, and the temporary files of ROCm's compiler. Some Kubernetes hosts put NVIDIA's driver in
# /usr/local/nvidia.
ENV FRACTILE_BIND=0.0.0.0 \
    FRACTILE_DATA_DIR=/data \
    HOME=/data \
    TMPDIR=/data \
    NVIDIA_DRIVER_CAPABILITIES=compute,utility \
    LD_LIBRARY_PATH=/usr/local/nvidia/lib64
VOLUME /data
WORKDIR /data
USER 10001:10001
EXPOSE 8080
HEALTHCHECK --interval=15s --timeout=5s --start-period=30s CMD ["fractile", "health"]
ENTRYPOINT ["fractile"]
CMD ["serve"]
