FROM docker.io/library/python:3.11-slim AS build
WORKDIR /source
COPY pyproject.toml README.md LICENSE lookout.toml ./
COPY lookout lookout
COPY detectors detectors
COPY corpus corpus
RUN python -m venv /opt/lookout && /opt/lookout/bin/pip install --no-cache-dir .

FROM docker.io/library/python:3.11-slim
COPY --from=build /opt/lookout /opt/lookout
RUN useradd --uid 1000 --home-dir /data lookout && install -d -o lookout -m 700 /data/lookout /data
# The configuration is created on first use in /data/lookout, and the database beside it.
ENV PATH=/opt/lookout/bin:$PATH XDG_CONFIG_HOME=/data PYTHONUNBUFFERED=1
USER lookout
WORKDIR /data
VOLUME /data
ENTRYPOINT ["lookout"]
CMD ["run"]
