//! The histotope program: find spatial domains from the command line.
