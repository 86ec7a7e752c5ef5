# Serves MCP on stdio: docker run -i --rm -v "$PWD:/project" gapscan
# It has no test runners. For `run` and `mutate`, copy the binary into the project's own image.
FROM rust:1.95-bookworm AS build
WORKDIR /gapscan
COPY . .
RUN cargo build --release --locked

FROM debian:bookworm-slim
RUN apt-get update && apt-get install -y --no-install-recommends git && rm -rf /var/lib/apt/lists/* \
    && git config --system --add safe.directory /project
COPY --from=build /gapscan/target/release/gapscan /usr/local/bin/
WORKDIR /project
ENTRYPOINT ["gapscan"]
CMD ["mcp"]
