//! The canaries that prove an oqx sandbox at every launch.
