"""Finding, reading and writing the files of a project, which may be a stranger's."""
