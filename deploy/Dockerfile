# Build from the repository's root:
#
#   docker build -f deploy/Dockerfile -t inquest .
#
# Programs in dist/ go into the image. If dist/inquest is one of them nothing is compiled, and
# BUILD_IMAGE needs only a shell. Workers that read a live cluster need dist/kubectl.

ARG BUILD_IMAGE=rust:1.95-bookworm
ARG RUNTIME_IMAGE=gcr.io/distroless/cc-debian12

FROM ${BUILD_IMAGE} AS build
WORKDIR /source
COPY . .
RUN mkdir -p dist /state/store /state/credentials/coordinator /state/credentials/worker \
        /state/credentials/client \
    && if [ ! -e dist/inquest ]; then \
        cargo build --release --locked --bin inquest && cp target/release/inquest dist/; \
    fi

FROM ${RUNTIME_IMAGE}
COPY --from=build /source/dist/ /usr/local/bin/
# A new volume takes its owner from the folder that it is mounted on.
COPY --from=build --chown=65532:65532 /state/ /var/lib/inquest/
USER 65532:65532
WORKDIR /var/lib/inquest/store
EXPOSE 7700 7701 7780
ENTRYPOINT ["/usr/local/bin/inquest"]
