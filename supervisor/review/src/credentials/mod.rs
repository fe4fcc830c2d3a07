//! Where each agent's model traffic goes, and with which credential.
