FROM python:3.14-slim

RUN useradd --uid 50000 --create-home airflow \
    && install -d -o airflow /opt/airflow /opt/airflow/logs /artifacts /secrets /home/airflow/.cache

COPY pyproject.toml requirements.txt README.md LICENSE /src/
COPY forecasting_lib /src/forecasting_lib
RUN pip install --no-cache-dir --constraint /src/requirements.txt "/src[deploy]" && rm -r /src
COPY deploy/ /usr/local/bin/
COPY dags /opt/airflow/dags

USER 50000
RUN python -m forecasting_lib.demo.compile
WORKDIR /opt/airflow
ENV AIRFLOW_HOME=/opt/airflow SECRETS=/secrets
ENTRYPOINT ["with-secrets"]
