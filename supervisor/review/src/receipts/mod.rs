//! Receipts: what stands for a complete review once it is over.
