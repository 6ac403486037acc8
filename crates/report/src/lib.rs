//! Plots and an offline HTML report of spatial domains.
