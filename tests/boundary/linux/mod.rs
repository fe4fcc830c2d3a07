//! Raw calls against each guarantee, for each kind of user, layer, Landlock ABI and host.

mod brokered;
mod files;
mod hosts;
mod lifetime;
mod memory;
mod processes;
mod room;
mod setting;
mod sockets;
mod stage;
mod streams;
mod terminal;
