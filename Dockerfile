FROM python:3.12-slim AS build
COPY . /source
RUN python -m venv /opt/whystars \
    && /opt/whystars/bin/pip install --no-cache-dir --constraint /source/constraints.txt /source

FROM python:3.12-slim
RUN useradd --create-home --uid 10001 whystars \
    && install -d -o whystars -g whystars /home/whystars/.cache /home/whystars/data
COPY --from=build /opt/whystars /opt/whystars
ENV PATH=/opt/whystars/bin:$PATH \
    PYTHONUNBUFFERED=1 \
    WHYSTARS_DATA_DIR=/home/whystars/data
USER whystars
WORKDIR /home/whystars
EXPOSE 8000
CMD ["whystars", "up", "--host", "0.0.0.0"]
