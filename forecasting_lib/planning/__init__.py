"""What follows a forecast: explanations, scenarios, overrides, references and calendar totals."""
