# The full image has a C++ compiler, which pycld2 needs on arm64.
FROM python:3.12 AS build
COPY . /source
RUN python -m venv /opt/whystars \
    && /opt/whystars/bin/pip install --no-cache-dir --constraint /source/constraints.txt /source

FROM python:3.12-slim
RUN useradd --create-home --uid 10001 whystars \
    && install -d -o whystars -g whystars /home/whystars/.cache /home/whystars/data /home/whystars/hub
COPY --from=build /opt/whystars /opt/whystars
ENV PATH=/opt/whystars/bin:$PATH \
    PYTHONUNBUFFERED=1 \
    HF_HUB_CACHE=/home/whystars/hub \
    WHYSTARS_DATA_DIR=/home/whystars/data
USER whystars
WORKDIR /home/whystars
# With FETCH_ENCODER=true the image holds the encoder, and needs no network. Its download lies outside .cache,
# where an older volume would hide it. Otherwise the first fit fetches it, and keeps it in .cache.
ARG FETCH_ENCODER=false
ARG WHYSTARS_ENCODER=
RUN if [ "$FETCH_ENCODER" = true ]; then whystars encoder; fi
VOLUME /home/whystars/data
EXPOSE 8000
CMD ["whystars", "up", "--host", "0.0.0.0"]
