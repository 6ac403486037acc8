# One bad section does not stop the others, and a rerun redoes what was interrupted.
keep-going: true
rerun-incomplete: true
