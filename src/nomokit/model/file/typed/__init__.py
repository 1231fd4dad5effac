"""The short form of the file: a published model, typed from its table or its drawing."""
