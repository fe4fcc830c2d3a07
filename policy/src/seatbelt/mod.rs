//! A policy as a Seatbelt profile.
