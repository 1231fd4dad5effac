"""A model for use without nomokit: as an equation, a SQL expression or a workbook."""
