//! The one way out of an oqx sandbox: model routes and host tunnels.
