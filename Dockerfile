# Debian, since embedded ClickHouse needs glibc.
FROM node:26-slim AS build
WORKDIR /source
COPY package.json package-lock.json ./
COPY kit/package.json kit/
RUN npm ci --ignore-scripts --no-audit --no-fund
COPY . .
RUN npm run build \
  && npm prune --omit=dev --ignore-scripts --no-audit --no-fund \
  && mkdir /app \
  && mv LICENSE package.json bin dist node_modules /app

FROM node:26-slim
COPY --from=build /app /app
RUN ln -s /app/bin/turnscope.cjs /usr/local/bin/turnscope \
  && install -d -o node -g node /home/node/.turnscope
# The user "node", by number so that Kubernetes can see that it is not root.
USER 1000:1000
# Beyond loopback it starts only with tokens, or with --allow-anonymous.
ENV TURNSCOPE_HOST=0.0.0.0
# Dashboard and API, OTLP/HTTP, OTLP/gRPC.
EXPOSE 4319 4318 4317
ENTRYPOINT ["turnscope"]
CMD ["serve"]
