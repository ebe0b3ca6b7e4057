# The function's runtime image or, with --target server, the server's.
# `make xpkg` builds the same two without Docker.
FROM --platform=$BUILDPLATFORM golang:1.26 AS source
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .

FROM source AS build-server
ARG TARGETOS
ARG TARGETARCH
ARG VERSION=v0.0.0-dev
RUN CGO_ENABLED=0 GOOS=$TARGETOS GOARCH=$TARGETARCH \
    go build -trimpath -buildvcs=false \
    -ldflags "-s -w -X github.com/acme/function-appenv/internal/version.Override=$VERSION" \
    -o /appenv ./cmd/appenv

FROM scratch AS server
COPY --from=build-server /appenv /appenv
USER 65532:65532
EXPOSE 8080/tcp 9090/tcp
ENTRYPOINT ["/appenv"]
CMD ["serve"]

FROM source AS build
ARG TARGETOS
ARG TARGETARCH
ARG VERSION=v0.0.0-dev
RUN CGO_ENABLED=0 GOOS=$TARGETOS GOARCH=$TARGETARCH \
    go build -trimpath -buildvcs=false \
    -ldflags "-s -w -X github.com/acme/function-appenv/internal/version.Override=$VERSION" \
    -tags grpcnotrace -o /function .

# Last, which makes it the default.
FROM scratch AS function
COPY --from=build /function /function
USER 65532:65532
EXPOSE 9443/tcp
ENTRYPOINT ["/function"]
