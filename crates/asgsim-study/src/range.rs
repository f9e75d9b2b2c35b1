//! Evenly spaced values, written `LOW..HIGH:STEP`. They are counted in integers, so no step drifts.

use asgsim_scenario::Span;

/// The decimals to which a number is kept. A time's nanoseconds are the same scale.
const DECIMALS: usize = 9;
const ONE: i128 = 1_000_000_000;
/// The units of a round time, roundest first.
const ROUND_SECONDS: [i128; 10] = [86_400, 21_600, 3600, 1800, 900, 300, 60, 30, 10, 5];

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Range {
    kind: Kind,
    low: i128,
    high: i128,
    step: i128,
    /// Where the steps are counted from: the lower end, or less than a step below it.
    origin: i128,
}

#[derive(Clone, Debug, PartialEq)]
enum Kind {
    Number,
    Time,
    /// With its unit, such as `/s`.
    Rate(String),
}

/// A decimal number, or a time, or a rate, in billionths.
fn quantity(text: &str) -> Option<(Kind, i128)> {
    let text = text.trim();
    if let Some((count, per)) = text.split_once('/') {
        return Some((Kind::Rate(format!("/{}", per.trim())), decimal(count.trim())?));
    }
    let time = || Some((Kind::Time, text.parse::<Span>().ok()?.as_nanos().into()));
    decimal(text).map(|number| (Kind::Number, number)).or_else(time)
}

fn decimal(text: &str) -> Option<i128> {
    let (whole, fraction) = text.split_once('.').unwrap_or((text, ""));
    let fits = text.contains(|c: char| c.is_ascii_digit()) && whole.len() < 19 && fraction.len() <= DECIMALS;
    format!("{whole}{fraction:0<DECIMALS$}").parse().ok().filter(|_| fits)
}

impl Range {
    /// Reads a range, or gives `None` for text that is no attempt at one, such as the path `../day.csv`.
    pub fn parse(text: &str) -> Option<Result<Self, String>> {
        let (low, rest) = text.split_once("..")?;
        let (high, step) = rest.split_once(':').map_or((rest, None), |(high, step)| (high, Some(step)));
        let is_attempt = quantity(low).is_some() || !low.contains('/') && quantity(high).is_some();
        is_attempt.then(|| Self::new(low, high, step).map_err(|cause| format!("in the range {text:?}, {cause}")))
    }

    fn new(low: &str, high: &str, step: Option<&str>) -> Result<Self, String> {
        let has_point = low.contains('.') || high.contains('.');
        let mut kind = Kind::Number;
        let mut read = |text: &str| {
            let (own, amount) = quantity(text).ok_or(format!("{text:?} is not a number, a time or a rate"))?;
            match own {
                Kind::Number => {}
                _ if kind == Kind::Number || kind == own => kind = own,
                _ => return Err(format!("{text:?} is in other units than what comes before it")),
            }
            Ok(amount)
        };
        let (low, high, step) = (read(low)?, read(high)?, step.map(&mut read).transpose()?);
        if low > high {
            return Err("the smaller end must come first".into());
        }
        if kind == Kind::Time && low < 0 {
            return Err("a time must be zero or more".into());
        }
        if kind == Kind::Time && high > i128::from(u64::MAX) {
            return Err("the upper end is too long a time".into());
        }
        // Fractions go by the largest power of ten that makes at least 100 steps.
        let fine = || (0..=DECIMALS as u32).rev().map(|n| 10_i128.pow(n)).find(|step| step * 100 <= high - low);
        let step = step.unwrap_or_else(|| if has_point && kind != Kind::Time { fine().unwrap_or(1) } else { ONE });
        if step <= 0 {
            return Err("the step must be above zero".into());
        }
        if (high - low) / step >= i128::from(u64::MAX / 2) {
            return Err("the step is too small".into());
        }
        Ok(Self { kind, low, high, step, origin: low })
    }

    /// With the times between its ends at whole multiples of the step, so that `30s..2h:1m` goes on to `1m`.
    pub fn aligned(self) -> Self {
        let origin = if self.kind == Kind::Time { self.low - self.low % self.step } else { self.low };
        Self { origin, ..self }
    }

    pub fn is_whole_numbers(&self) -> bool {
        self.kind == Kind::Number && self.step == ONE
    }

    /// How many whole steps fit between the ends.
    pub fn steps(&self) -> u64 {
        ((self.high - self.origin) / self.step) as u64
    }

    /// The index at which [`label`](Self::label) gives the upper end itself.
    pub fn last(&self) -> u64 {
        self.steps() + u64::from((self.high - self.origin) % self.step != 0)
    }

    /// The lower end, counted in steps from zero.
    pub fn offset(&self) -> f64 {
        self.low as f64 / self.step as f64
    }

    /// The value after so many steps, or the upper end if that comes first, as `--set` takes it.
    pub fn label(&self, index: u64) -> String {
        self.write((self.origin + self.step * i128::from(index)).clamp(self.low, self.high))
    }

    /// The index of the roundest value that is at most `slack` steps from this one.
    pub fn roundest(&self, index: u64, slack: u64) -> u64 {
        let amount = self.origin + self.step * i128::from(index);
        let offsets =
            self.grains().into_iter().map(|grain| (amount + grain / 2).div_euclid(grain) * grain - self.origin);
        let mut indices = offsets.filter(|it| it % self.step == 0).filter_map(|it| u64::try_from(it / self.step).ok());
        indices.find(|round| round.abs_diff(index) <= slack).unwrap_or(index)
    }

    /// The indices of the multiples of the least round step that gives no more than so many.
    pub fn round_indices(&self, most: u64) -> impl Iterator<Item = u64> {
        let steps = self.grains().into_iter().flat_map(|grain| [grain, 2 * grain]).chain([self.step]);
        let fits = |step: &i128| step % self.step == 0 && (self.high - self.low) / step <= i128::from(most);
        let step = steps.filter(fits).min().unwrap_or(self.high - self.low);
        let amounts = (self.low.div_euclid(step) + 1..=self.high.div_euclid(step)).map(move |times| times * step);
        amounts.map(|amount| ((amount - self.origin) / self.step) as u64)
    }

    /// The units of a round value, roundest first.
    fn grains(&self) -> Vec<i128> {
        match self.kind {
            Kind::Time => ROUND_SECONDS.iter().map(|seconds| seconds * ONE).collect(),
            _ => (0..27).rev().flat_map(|power| [5, 1].map(|digit| digit * 10_i128.pow(power))).collect(),
        }
    }

    /// The values from zero to just below it or, if `above`, from just above it to eight times its end, if there are any.
    pub fn beyond(&self, above: bool) -> Option<Self> {
        let step = self.step.min(ONE);
        let longest = if self.kind == Kind::Time { u64::MAX.into() } else { i128::MAX };
        let (low, high) = if above { (self.high + step, (8 * self.high).min(longest)) } else { (0, self.low - step) };
        let fits = low <= high && (high - low) / step < i128::from(u64::MAX / 2);
        fits.then(|| Self { kind: self.kind.clone(), low, high, step, origin: low })
    }

    fn write(&self, amount: i128) -> String {
        let sign = if amount < 0 { "-" } else { "" };
        let number = format!("{sign}{}.{:0DECIMALS$}", amount.abs() / ONE, amount.abs() % ONE);
        let number = number.trim_end_matches('0').trim_end_matches('.');
        match &self.kind {
            Kind::Number => number.into(),
            Kind::Time => Span::from_nanos(amount as u64).to_string(),
            Kind::Rate(per) => format!("{number}{per}"),
        }
    }
}
