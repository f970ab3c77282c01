//! Unit vectors in 16-bit fixed point.
//!
//! They are half the size of floats, so a scan is twice as fast, and their products are whole numbers, so a score is
//! the same on every machine. Rounding moves a cosine by about 0.00001.

use std::sync::Arc;

use wide::{i16x16, i32x8};
use xxhash_rust::xxh3::Xxh3;

use crate::Value;

const ONE: f32 = i16::MAX as f32;

/// A direction. It is cheap to clone.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct Vector(pub(crate) Arc<[u8]>);

impl Vector {
    /// `parts`, scaled to length 1 unless all are zero. None if there is no part, or one is not finite.
    pub fn new(parts: &[f32]) -> Option<Self> {
        let length = parts.iter().map(|&part| f64::from(part).powi(2)).sum::<f64>().sqrt();
        let scale = if length > 0.0 { f64::from(ONE) / length } else { 0.0 };
        let fixed = parts.iter().flat_map(|&part| ((f64::from(part) * scale).round() as i16).to_le_bytes());
        (length.is_finite() && !parts.is_empty()).then(|| Self(fixed.collect()))
    }

    /// The same for a list of numbers; none for any other value.
    pub fn of_value(value: &Value) -> Option<Self> {
        let parts = value.as_list()?.iter().map(Value::as_f64).collect::<Option<Vec<_>>>()?;
        // Scaled first, they all fit an f32.
        let largest = parts.iter().map(|part| part.abs()).fold(f64::MIN_POSITIVE, f64::max);
        Self::new(&Vec::from_iter(parts.iter().map(|part| (part / largest) as f32)))
    }

    /// How many parts it has.
    pub fn width(&self) -> usize {
        self.0.len() / 2
    }

    /// The cosine of the angle to a vector of the same width.
    pub fn similarity(&self, other: &Self) -> f32 {
        cosine(&self.0, &other.0)
    }
}

/// For unit vectors no sum passes 2^30 by much. Wrapping only spares damaged ones a panic.
#[inline]
pub(crate) fn cosine(a: &[u8], b: &[u8]) -> f32 {
    let part = |bytes: &[u8; 2]| i16::from_le_bytes(*bytes);
    let lanes =
        |bytes: &[u8; 32]| i16x16::from_array(std::array::from_fn(|at| part(&bytes.as_chunks().0[at])));
    let ((a, a_rest), (b, b_rest)) = (a.as_chunks(), b.as_chunks());
    let sums = a.iter().zip(b).fold(i32x8::ZERO, |sums, (a, b)| sums + lanes(a).dot(lanes(b)));
    let rest = a_rest
        .as_chunks()
        .0
        .iter()
        .zip(b_rest.as_chunks().0)
        .map(|(a, b)| i32::from(part(a)) * i32::from(part(b)));
    (sums.to_array().into_iter().chain(rest).fold(0, i32::wrapping_add) as f32 / (ONE * ONE)).clamp(-1.0, 1.0)
}

/// Stands for a node's name and text, which are all that its vector depends on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
pub struct Content(pub(crate) u128);

impl Content {
    /// The hash of both.
    pub fn new(name: &str, text: &str) -> Self {
        let mut hasher = Xxh3::new();
        for part in [&(name.len() as u64).to_le_bytes(), name.as_bytes(), text.as_bytes()] {
            hasher.update(part);
        }
        Self(hasher.digest128())
    }
}

#[cfg(test)]
mod tests {
    use proptest::collection::vec;
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::tests::config(256))]

        #[test]
        fn similarity_is_the_cosine(pairs in vec((-9f32..9.0, -9f32..9.0), 1..2000)) {
            let (a, b): (Vec<_>, Vec<_>) = pairs.into_iter().unzip();
            let dot = |a: &[f32], b: &[f32]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f32>();
            let found = Vector::new(&a).unwrap().similarity(&Vector::new(&b).unwrap());
            prop_assert!((found - dot(&a, &b) / (dot(&a, &a) * dot(&b, &b)).sqrt()).abs() < 1e-4);
        }
    }

    #[test]
    fn only_finite_parts_make_a_vector() {
        assert_eq!([&[][..], &[1.0, f32::NAN], &[f32::INFINITY]].map(Vector::new), [None, None, None]);
        let (zero, huge) = (Vector::new(&[0.0]).unwrap(), Vector::new(&[f32::MAX]).unwrap());
        assert_eq!((zero.similarity(&huge), huge.similarity(&huge)), (0.0, 1.0));
    }
}
