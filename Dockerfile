# Any Debian-based image whose Python, installed or from apt, is 3.11 to 3.14. See docs/deployment.md.
ARG BASE_IMAGE=debian:bookworm-slim
FROM ${BASE_IMAGE}

RUN if ! python3 -c 'import ensurepip' 2>/dev/null; then \
        apt-get update \
        && DEBIAN_FRONTEND=noninteractive apt-get install --yes --no-install-recommends \
            ca-certificates python3-venv \
        && apt-get clean \
        && rm -rf /var/lib/apt/lists/*; \
    fi \
    && python3 -m venv /opt/codemem \
    && groupadd --gid 10001 codemem \
    && useradd --uid 10001 --gid codemem --create-home codemem \
    && install --directory --owner codemem --group codemem --mode 700 /data

ENV PATH=/opt/codemem/bin:$PATH \
    HF_HOME=/opt/codemem/models \
    CODEMEM_HOME=/data

# The lock holds the development tools too, so it serves as constraints. Its hashes are cut off,
# because with them pip accepts only requirements that are pinned themselves.
COPY pyproject.toml requirements-dev.txt /usr/src/codemem/
RUN cd /usr/src/codemem \
    && sed -e '/--hash=/d' -e 's/ \\$//' requirements-dev.txt >constraints.txt \
    && python -c 'import tomllib; print(*tomllib.load(open("pyproject.toml", "rb"))["project"]["dependencies"], sep="\n")' \
        >requirements.txt \
    && pip install --no-cache-dir --constraint constraints.txt --requirement requirements.txt

# Embedding one text downloads the model's files and proves that they load.
COPY . /usr/src/codemem/
RUN PIP_CONSTRAINT=/usr/src/codemem/constraints.txt pip install --no-cache-dir --no-deps /usr/src/codemem \
    && python -c 'from codemem.embedding.onnx import OnnxEmbedder; OnnxEmbedder().embed(["ready"])' \
    && chmod -R a+rX "$HF_HOME"

# A number, so that Kubernetes can verify runAsNonRoot.
USER 10001:10001
WORKDIR /data
VOLUME /data
EXPOSE 8000

# The empty ProxyHandler keeps the request away from a proxy set for the embedding endpoint.
HEALTHCHECK --interval=30s --timeout=10s --start-period=2m \
    CMD ["python", "-I", "-c", "import urllib.request as r; r.build_opener(r.ProxyHandler({})).open('http://127.0.0.1:8000/health', timeout=8)"]

CMD ["codemem", "serve", "--host", "0.0.0.0"]
