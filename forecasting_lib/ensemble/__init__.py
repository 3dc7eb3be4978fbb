"""The forecasting model and its tuning. No I/O from here down."""
