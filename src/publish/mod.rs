//! The operations that write a catalog to a folder. Knows nothing of the command line.
