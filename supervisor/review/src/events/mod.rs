//! What the agents' event streams say, in neutral terms.
