//! The gateway and the agents' credentials. Every key, login, CA and server here is made up.

mod internet;
mod wire;
