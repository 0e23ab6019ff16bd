//! Weights and confidences, in fixed point: sums do not depend on their order, and there is no NaN.

use std::fmt;

use serde::{Deserialize, Serialize};

/// A natural log-likelihood ratio. Positive supports a hypothesis, and negative refutes it.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
#[serde(from = "f64", into = "f64")]
pub struct Weight(i32);

impl Weight {
    const SCALE: f64 = 1000.0;

    /// The nearest weight. NaN is zero.
    pub fn new(ratio: f64) -> Self {
        Self((ratio * Self::SCALE).round() as i32)
    }

    /// A weight from its stored form.
    pub const fn from_thousandths(thousandths: i32) -> Self {
        Self(thousandths)
    }

    /// The stored form.
    pub const fn thousandths(self) -> i32 {
        self.0
    }

    /// The ratio's logarithm.
    pub fn get(self) -> f64 {
        f64::from(self.0) / Self::SCALE
    }

    /// Whether the weight speaks for its hypothesis.
    pub const fn supports(self) -> bool {
        self.0 > 0
    }

    /// Whether the weight speaks against its hypothesis.
    pub const fn refutes(self) -> bool {
        self.0 < 0
    }
}

/// A probability, from 0 to 1.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
#[serde(from = "f64", into = "f64")]
pub struct Confidence(u32);

impl Confidence {
    const SCALE: u32 = 1_000_000;

    /// The nearest confidence within 0 to 1. NaN is zero.
    pub fn new(probability: f64) -> Self {
        Self::from_millionths((probability * f64::from(Self::SCALE)).round() as u32)
    }

    /// A confidence from its stored form.
    pub fn from_millionths(millionths: u32) -> Self {
        Self(millionths.min(Self::SCALE))
    }

    /// The stored form.
    pub const fn millionths(self) -> u32 {
        self.0
    }

    /// The probability.
    pub fn get(self) -> f64 {
        f64::from(self.0) / f64::from(Self::SCALE)
    }

    /// How far apart two confidences are.
    pub const fn distance(self, other: Self) -> Self {
        Self(self.0.abs_diff(other.0))
    }
}

macro_rules! as_float {
    ($name:ident, $format:literal) => {
        impl From<f64> for $name {
            fn from(value: f64) -> Self {
                Self::new(value)
            }
        }

        impl From<$name> for f64 {
            fn from(value: $name) -> Self {
                value.get()
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                write!(f, $format, self.get())
            }
        }
    };
}

as_float!(Weight, "{:+.1}");
as_float!(Confidence, "{:.2}");
