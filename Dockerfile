FROM debian:12 AS build
WORKDIR /source
COPY . .
RUN ./run deb

FROM debian:12-slim
COPY --from=build /source/dist/inspan_*.deb /tmp/
RUN apt-get update && apt-get install -y /tmp/inspan_*.deb && rm -rf /tmp/*.deb /var/lib/apt/lists/* \
 && useradd --create-home --uid 1000 worker
USER worker
WORKDIR /home/worker
ENTRYPOINT ["inspan"]
