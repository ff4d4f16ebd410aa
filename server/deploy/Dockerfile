# UNTRIED: this file has not been built, for want of a Docker engine. From the root of the checkout:
#
#   docker build -f server/deploy/Dockerfile -t plateau .
#   docker run -p 127.0.0.1:8501:8501 -v $PWD/examples/ranker/model:/models/ranker:ro -e MODEL_NAME=ranker plateau
FROM debian:bookworm-slim AS build
WORKDIR /src
COPY tools/install-packages tools/packages.txt tools/
COPY server/packages.txt server/
RUN tools/install-packages make $(cat tools/packages.txt server/packages.txt)
COPY . .
RUN make server CMAKE_FLAGS=-DPLATEAU_BUILD_TESTS=OFF

FROM debian:bookworm-slim
COPY --from=build /src/build/bin/plateau /src/build/bin/plateau-peer /src/build/bin/plateau-serve /usr/bin/
COPY server/deploy/tf_serving_entrypoint.sh /usr/bin/
RUN ln -s plateau-serve /usr/bin/tensorflow_model_server && mkdir /models
USER 65532:65532
ENV MODEL_NAME=model MODEL_BASE_PATH=/models
EXPOSE 8500 8501
ENTRYPOINT ["/usr/bin/tf_serving_entrypoint.sh"]
