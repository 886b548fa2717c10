# The server with its PostgreSQL. Put POSTGRES_PASSWORD=... in a file .env beside this one.
name: convwatch

services:
  database:
    image: postgres:15
    environment:
      POSTGRES_USER: convwatch
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set POSTGRES_PASSWORD in .env}
    volumes:
      - database:/var/lib/postgresql/data
    shm_size: 256mb
    healthcheck:
      # Over TCP, because the image's first start has a socket-only phase.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, convwatch]
      interval: 5s
      retries: 12
    restart: unless-stopped

  server:
    image: convwatch-server
    build:
      context: ../..
      dockerfile: deploy/container/Containerfile
      target: server
    command: [--listen, "0.0.0.0:8080"]
    environment:
      CONVWATCH_DATABASE: postgresql://convwatch@database/convwatch
      PGPASSWORD: ${POSTGRES_PASSWORD}
    ports:
      # Tokens travel in requests: set up TLS before opening this to a network.
      - "${CONVWATCH_LISTEN:-127.0.0.1:8080}:8080"
    depends_on:
      database:
        condition: service_healthy
    healthcheck:
      test: [CMD, curl, --fail, --silent, "http://127.0.0.1:8080/readyz"]
      interval: 10s
    read_only: true
    cap_drop: [ALL]
    stop_grace_period: 1m
    restart: unless-stopped

volumes:
  database:
