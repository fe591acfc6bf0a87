# From the repository's root: docker build --file deploy/Dockerfile --tag yolo .
FROM debian:12-slim AS build
WORKDIR /src
# The compilers first, so that their layer outlasts a change to the source.
COPY deploy/setup.sh deploy/
RUN bash -ec 'source deploy/setup.sh; install_build_packages'
COPY . .
RUN deploy/package/build.sh

FROM debian:12-slim
# Secrets are mounted in /etc/yolo, for whichever user a pod is given.
RUN --mount=from=build,source=/src/build/packages,target=/packages \
    groupadd --gid 10001 yolo \
 && useradd --uid 10001 --gid yolo --home-dir /nonexistent --shell /usr/sbin/nologin yolo \
 && apt-get update \
 && DEBIAN_FRONTEND=noninteractive apt-get install --yes --no-install-recommends \
      /packages/yolo-server_*.deb /packages/yolo-client_*.deb /packages/yolo-card_*.deb \
 && chmod 755 /etc/yolo \
 && apt-get clean \
 && rm -r /var/lib/apt/lists/*
USER 10001:10001
EXPOSE 50051 9464
# It listens on the container's loopback until it is given TLS and tokens, or --insecure.
ENTRYPOINT ["yolo-server"]
CMD ["--models", "/usr/share/yolo/models"]
