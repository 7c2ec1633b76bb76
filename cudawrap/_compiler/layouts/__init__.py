"""The layouts of structs, spans and variables. Nothing here runs until one of them is needed."""
