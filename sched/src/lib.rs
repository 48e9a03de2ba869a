//! A generic machine scheduler with DAG mutations and rewrite stages.
