# docs/deployment.md shows how to run it.
FROM python:3.12-slim
ARG EXTRAS=otel,postgres,twilio

COPY pyproject.toml README.md NOTICE /source/
COPY src /source/src
RUN pip install --no-cache-dir "/source[$EXTRAS]" && useradd --create-home cuecard && install -d -o cuecard /data

USER cuecard
RUN python -c "from cuecard.models import MiniLM; MiniLM()"
ENV CUECARD_STORE=/data/conversations.db
VOLUME /data
WORKDIR /agent
EXPOSE 8000
ENTRYPOINT ["cuecard"]
CMD ["serve", "agent.py", "--host", "0.0.0.0"]
