# Any base that has python3 (3.11 or later) with venv will do.
ARG BASE=python:3.11-slim-bookworm

FROM ${BASE} AS build
COPY requirements/run.txt /source/requirements.txt
RUN python3 -m venv /opt/flagdiff \
    && /opt/flagdiff/bin/pip install --no-cache-dir --only-binary :all: --requirement /source/requirements.txt
COPY pyproject.toml README.md /source/
COPY src /source/src
RUN /opt/flagdiff/bin/pip install --no-cache-dir --no-deps /source \
    && /opt/flagdiff/bin/pip uninstall --yes pip setuptools

# No USER and no WORKDIR: the runner needs root, and sets the working directory itself.
FROM ${BASE}
COPY --from=build /opt/flagdiff /opt/flagdiff
COPY entrypoint /entrypoint
ENV PATH=/opt/flagdiff/bin:${PATH}
# -I, because the working directory holds a pull request's files and the workflow may have set PYTHONPATH.
ENTRYPOINT ["/opt/flagdiff/bin/python", "-I", "/entrypoint"]
