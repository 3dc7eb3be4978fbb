"""From the accepted actuals to the panel that the model sees. No I/O, and `actuals` is never changed."""
