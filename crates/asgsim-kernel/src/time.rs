//! Instants and lengths of virtual time, in whole nanoseconds.

use std::fmt;
use std::ops::{Add, AddAssign, Mul, Sub};
use std::time::Duration;

const NANOS_PER_SEC: u64 = 1_000_000_000;
const NANOS_PER_MILLI: u64 = 1_000_000;

/// A length of virtual time. Arithmetic saturates, so a far-off deadline stays far off.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Span(u64);

impl Span {
    /// No time at all.
    pub const ZERO: Self = Self(0);
    /// One second.
    pub const SECOND: Self = Self::from_secs(1);
    /// One minute.
    pub const MINUTE: Self = Self::from_secs(60);
    /// One hour.
    pub const HOUR: Self = Self::from_secs(3600);
    /// One day.
    pub const DAY: Self = Self::from_secs(86_400);
    /// The longest length that can be written or drawn: 100 years.
    pub const LONGEST: Self = Self::from_secs(36_525 * 86_400);

    /// So many nanoseconds.
    #[inline]
    pub const fn from_nanos(nanos: u64) -> Self {
        Self(nanos)
    }

    /// So many milliseconds.
    pub const fn from_millis(millis: u64) -> Self {
        Self(millis.saturating_mul(NANOS_PER_MILLI))
    }

    /// So many seconds.
    pub const fn from_secs(secs: u64) -> Self {
        Self(secs.saturating_mul(NANOS_PER_SEC))
    }

    /// The nearest length to so many seconds, from zero to [`Span::LONGEST`].
    pub fn from_secs_f64(secs: f64) -> Self {
        Self::from_nanos_f64(secs * NANOS_PER_SEC as f64)
    }

    /// The nearest length to so many nanoseconds, from zero to [`Span::LONGEST`].
    #[inline]
    pub fn from_nanos_f64(nanos: f64) -> Self {
        // From 2^52 to 2^53 the floats are the whole numbers, so adding 2^52 rounds, and is quicker than a cast.
        const WHOLE: f64 = (1_u64 << 52) as f64;
        let rounded = (nanos + WHOLE).to_bits().wrapping_sub(WHOLE.to_bits());
        if rounded < 1 << 52 { Self(rounded) } else { Self::from_nanos_out_of_range(nanos) }
    }

    #[cold]
    fn from_nanos_out_of_range(nanos: f64) -> Self {
        Self(nanos as u64).min(Self::LONGEST)
    }

    /// The length in nanoseconds.
    #[inline]
    pub const fn as_nanos(self) -> u64 {
        self.0
    }

    /// The length in whole seconds, rounded down.
    pub const fn as_secs(self) -> u64 {
        self.0 / NANOS_PER_SEC
    }

    /// The length in seconds.
    pub fn as_secs_f64(self) -> f64 {
        self.0 as f64 / NANOS_PER_SEC as f64
    }

    /// Whether this is no time at all.
    pub const fn is_zero(self) -> bool {
        self.0 == 0
    }

    /// The greatest multiple of `step` that is not longer.
    pub const fn floor_to(self, step: Self) -> Self {
        Self(self.0 - self.0 % step.0)
    }

    /// How much longer it must be to reach the next multiple of `step`. At a multiple, that is a whole step.
    pub const fn until_next(self, step: Self) -> Self {
        Self(step.0 - self.0 % step.0)
    }

    /// The least multiple of `step` that is not shorter.
    pub const fn ceil_to(self, step: Self) -> Self {
        Self(self.0.div_ceil(step.0).saturating_mul(step.0))
    }

    /// The nearest multiple of `step`.
    pub const fn round_to(self, step: Self) -> Self {
        Self(self.0.saturating_add(step.0 / 2)).floor_to(step)
    }
}

/// An instant of virtual time, counted from the start of a run.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Time(u64);

impl Time {
    /// The start of a run.
    pub const ZERO: Self = Self(0);
    /// Later than anything that happens.
    pub const NEVER: Self = Self(u64::MAX);

    /// So many seconds into a run.
    pub const fn from_secs(secs: u64) -> Self {
        Self(Span::from_secs(secs).0)
    }

    /// So many nanoseconds into a run.
    #[inline]
    pub const fn from_nanos(nanos: u64) -> Self {
        Self(nanos)
    }

    /// The time since the start of the run.
    #[inline]
    pub const fn elapsed(self) -> Span {
        Span(self.0)
    }

    /// Nanoseconds since the start of the run.
    #[inline]
    pub const fn as_nanos(self) -> u64 {
        self.0
    }

    /// Seconds since the start of the run.
    pub fn as_secs_f64(self) -> f64 {
        self.elapsed().as_secs_f64()
    }

    /// The last instant, up to this one, that is a whole number of `step`s into the run.
    pub const fn floor_to(self, step: Span) -> Self {
        Self(self.elapsed().floor_to(step).0)
    }
}

impl Add for Span {
    type Output = Self;
    #[inline]
    fn add(self, other: Self) -> Self {
        Self(self.0.saturating_add(other.0))
    }
}

impl AddAssign for Span {
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

impl Sub for Span {
    type Output = Self;
    #[inline]
    fn sub(self, other: Self) -> Self {
        Self(self.0.saturating_sub(other.0))
    }
}

impl Mul<u64> for Span {
    type Output = Self;
    fn mul(self, times: u64) -> Self {
        Self(self.0.saturating_mul(times))
    }
}

impl Add<Span> for Time {
    type Output = Self;
    #[inline]
    fn add(self, span: Span) -> Self {
        Self(self.0.saturating_add(span.0))
    }
}

impl Sub<Span> for Time {
    type Output = Self;
    fn sub(self, span: Span) -> Self {
        Self(self.0.saturating_sub(span.0))
    }
}

impl Sub for Time {
    type Output = Span;
    #[inline]
    fn sub(self, earlier: Self) -> Span {
        Span(self.0.saturating_sub(earlier.0))
    }
}

impl From<Span> for Duration {
    fn from(span: Span) -> Self {
        Self::from_nanos(span.0)
    }
}

impl From<Duration> for Span {
    fn from(duration: Duration) -> Self {
        Self(u64::try_from(duration.as_nanos()).unwrap_or(u64::MAX))
    }
}

/// Exact, and read back by [`str::parse`]: `1h 10m`, `48h`, `3d 4h`, `2m 7.25s`, `150ms`.
impl fmt::Display for Span {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (secs, nanos) = (self.as_secs(), self.0 % NANOS_PER_SEC);
        if secs == 0 && nanos > 0 {
            return f.pad(&format!("{}ms", nanos as f64 / NANOS_PER_MILLI as f64));
        }
        // Limits such as "48h" are known in hours, so days begin above them.
        let days = if secs >= 3 * 86_400 { secs / 86_400 } else { 0 };
        let whole = [(days, 'd'), (secs / 3600 - days * 24, 'h'), (secs / 60 % 60, 'm')];
        let mut parts: Vec<_> = whole.iter().filter(|(n, _)| *n > 0).map(|(n, unit)| format!("{n}{unit}")).collect();
        if secs % 60 > 0 || nanos > 0 || parts.is_empty() {
            let fraction = format!(".{nanos:09}");
            parts.push(format!("{}{}s", secs % 60, fraction.trim_end_matches('0').trim_end_matches('.')));
        }
        f.pad(&parts.join(" "))
    }
}

impl fmt::Display for Time {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(&self.elapsed(), f)
    }
}

impl fmt::Debug for Span {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl fmt::Debug for Time {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "t={self}")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_span_prints_as_it_is_read() {
        for text in ["0s", "150ms", "0.000001ms", "30s", "2m 7.25s", "1h 10m", "48h", "3d 4h", "400d 1.000000001s"] {
            assert_eq!(text.parse::<Span>().unwrap().to_string(), text);
        }
    }

    #[test]
    fn arithmetic_saturates() {
        assert_eq!(Time::NEVER + Span::HOUR, Time::NEVER);
        assert_eq!(Time::ZERO - Time::from_secs(1), Span::ZERO);
        assert_eq!(Span::from_secs_f64(f64::INFINITY), Span::LONGEST);
    }

    #[test]
    fn rounding_goes_the_named_way() {
        let span = Span::from_secs(90);
        let rounded = [span.floor_to(Span::MINUTE), span.round_to(Span::MINUTE), span.ceil_to(Span::MINUTE)];
        assert_eq!(rounded.map(Span::as_secs), [60, 120, 120]);
        assert_eq!(Span::HOUR.ceil_to(Span::MINUTE), Span::HOUR);
    }
}
