"""The report, tables and figures of pooled validation studies."""
