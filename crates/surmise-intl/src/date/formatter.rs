//! Choosing the pattern for each kind of value, and writing values and ranges by it.

use std::cell::OnceCell;

use icu_calendar::AnyCalendar;
use surmise_builtins::time::{Zone, Zones};
use surmise_vm::{Builtin, Context, JsResult, Value};

use super::calendar::{Calendar, CalendarData, Reading};
use super::field::FieldWriter;
use super::interval::{Intervals, Piece};
use super::matcher::Matcher;
use super::pattern::{Field, Item, Pattern, SLOTS, Skeleton, Slot};
use super::settings::{HourCycle, KINDS, Kind, Purpose, Settings, record_components};
use super::zone::ZoneNames;
use crate::locale::preferences::Preferences;
use crate::locale::{Resolver, language_of};
use crate::number::NumberingSystem;
use crate::support::{Choice, Formatter, Output, Part, Record, Source};

/// A value to format. One without a time zone is the instant at which clocks in UTC show it.
#[derive(Clone, Copy)]
pub struct Moment {
    pub kind: Kind,
    pub milliseconds: i64,
}

enum Step {
    Text(String),
    Field(FieldWriter),
}

/// A step, the end of the range that it shows, and the end that it is said to belong to.
type RangeStep = (Step, usize, Source);

/// How one kind of value is written.
struct Layout {
    shown: Skeleton,
    steps: Vec<Step>,
    /// By the largest field that differs. `None` if that is too small to show.
    ranges: [OnceCell<Option<Vec<RangeStep>>>; SLOTS],
}

pub struct DateTimeFormat {
    settings: Settings,
    tag: String,
    data: CalendarData,
    arithmetic: Option<AnyCalendar>,
    hour_cycle: HourCycle,
    /// `None` for the runtime's.
    zone: Option<Zone>,
    zone_name: String,
    zone_names: OnceCell<Box<ZoneNames>>,
    /// `None` for a kind that has none of the fields.
    layouts: [OnceCell<Option<Box<Layout>>>; KINDS],
}

fn resolve_hour_cycle(settings: &Settings, resolver: &mut Resolver, preferences: &Preferences) -> HourCycle {
    match settings.hour12 {
        Some(true) => preferences.twelve_hour_cycle(),
        Some(false) => HourCycle::H23,
        None => {
            let chosen = resolver.keyword("hc", settings.hour_cycle.map(Choice::name), HourCycle::named);
            chosen.unwrap_or_else(|| preferences.hour_cycle())
        }
    }
}

impl Formatter for DateTimeFormat {
    const NAME: &'static str = "Intl.DateTimeFormat";
    const CLASS: &'static Builtin = &super::DATE_TIME_FORMAT;
    const EXTRA_BYTES: usize = 8192;

    type Settings = Settings;

    fn read(cx: &Context, locales: Value, options: Value) -> JsResult<Settings> {
        Settings::read(cx, locales, options, Purpose::Constructor)
    }

    fn build(cx: &Context, settings: Settings) -> JsResult<DateTimeFormat> {
        let (locale, mut resolver) = (settings.locale.name, Resolver::new(&settings.locale));
        let preferences = Preferences::of(locale);
        let calendar = resolver.keyword("ca", settings.calendar.as_deref(), Calendar::requested);
        let calendar = calendar.or_else(|| preferences.calendars().next()).unwrap_or(Calendar::Gregory);
        let hour_cycle = resolve_hour_cycle(&settings, &mut resolver, &preferences);
        let numbering = settings.numbering.as_deref();
        let data = CalendarData::new(locale, calendar, |data| NumberingSystem::resolve(&mut resolver, numbering, data));
        let (zones, zone_name) = (Zones::of(cx), settings.time_zone.as_deref());
        Ok(DateTimeFormat {
            tag: resolver.tag(),
            data,
            arithmetic: calendar.arithmetic(),
            hour_cycle,
            zone: zone_name.and_then(|name| zones.find(name)),
            zone_name: zone_name.unwrap_or_else(|| zones.local_name()).to_owned(),
            zone_names: OnceCell::new(),
            layouts: Default::default(),
            settings,
        })
    }

    fn resolved_options(&self, record: &Record) -> JsResult<()> {
        let shown = self.layout(Kind::Timestamp).map(|layout| layout.shown).unwrap_or_default();
        record.add("locale", self.tag.as_str())?;
        record.add("calendar", self.data.calendar)?;
        record.add("numberingSystem", self.data.numbering.name)?;
        record.add("timeZone", self.zone_name.as_str())?;
        if shown.has(Slot::Hour) {
            record.add("hourCycle", self.hour_cycle)?;
            record.add("hour12", self.hour_cycle.is_twelve_hour())?;
        }
        if !self.settings.has_style() {
            record_components(&shown, record)?;
        }
        record.add("dateStyle", self.settings.date_style)?;
        record.add("timeStyle", self.settings.time_style)
    }
}

impl DateTimeFormat {
    #[cfg(feature = "temporal")]
    pub fn calendar(&self) -> Calendar {
        self.data.calendar
    }

    fn with_own_hour(&self, skeleton: &Skeleton) -> Skeleton {
        let symbol = self.hour_cycle.symbol();
        skeleton
            .fields()
            .map(|field| if field.slot() == Slot::Hour { Field { symbol, ..field } } else { field })
            .collect()
    }

    /// The pattern, and the numerals that it asks for.
    fn pattern(&self, kind: Kind) -> Option<(Pattern, Option<&'static str>)> {
        let (settings, data) = (&self.settings, &self.data);
        let matched = |skeleton: &Skeleton| Matcher::new(data).pattern(&self.with_own_hour(skeleton));
        if !settings.has_style() {
            return Some((matched(&settings.fields(kind)?), None));
        }
        let date = settings.date_style.filter(|_| kind.has(Slot::Month)).map(|style| (style, data.date_pattern(style)));
        let time = settings
            .time_style
            .filter(|_| kind.has(Slot::Hour))
            .map(|style| Pattern::parse(data.time_pattern(style).text));
        let pattern = match (date, time) {
            (Some((style, date)), Some(time)) => data.at_time_pattern(style).fill(&[&time, &Pattern::parse(date.text)]),
            (Some((_, date)), None) => Pattern::parse(date.text),
            (None, time) => time?,
        };
        let skeleton = pattern.skeleton();
        let has_own_hour = skeleton == self.with_own_hour(&skeleton);
        if has_own_hour && skeleton.fields().all(|field| kind.has(field.slot())) {
            return Some((pattern, date.and_then(|(_, date)| date.numerals)));
        }
        Some((matched(&skeleton.filter(|slot| kind.has(slot) && (has_own_hour || slot != Slot::DayPeriod))), None))
    }

    fn compile(&self, whole: &Pattern, numerals: Option<&str>) -> Vec<Step> {
        let (locale, shown) = (self.settings.locale.name, whole.skeleton());
        // Wherever Japanese writes the word for "year", the first of an era has a name.
        let says_year = whole.0.iter().any(|item| matches!(item, Item::Text(text) if text.contains('年')));
        let is_japanese = self.data.calendar == Calendar::Japanese && language_of(locale) == "ja";
        let numerals = numerals.or((is_japanese && says_year).then_some("y=jpanyear"));
        let step = |item| match item {
            Item::Text(text) => Step::Text(text),
            Item::Field(field) => Step::Field(FieldWriter::new(&self.data, locale, field, &shown, numerals)),
        };
        whole.0.iter().cloned().map(step).collect()
    }

    fn layout(&self, kind: Kind) -> Option<&Layout> {
        let layout = self.layouts[kind as usize].get_or_init(|| {
            let (pattern, numerals) = self.pattern(kind)?;
            let steps = self.compile(&pattern, numerals);
            Some(Box::new(Layout { shown: pattern.skeleton(), steps, ranges: Default::default() }))
        });
        layout.as_deref()
    }

    fn require_layout(&self, cx: &Context, kind: Kind) -> JsResult<&Layout> {
        self.layout(kind)
            .ok_or_else(|| cx.type_error("This Temporal object has none of the fields that the options ask for"))
    }

    fn range_steps<'a>(&self, layout: &'a Layout, differing: Slot) -> Option<&'a [RangeStep]> {
        let steps = layout.ranges[differing as usize].get_or_init(|| {
            let pieces: Vec<Piece> = Intervals::new(&self.data).pieces(&layout.shown, differing)?;
            let whole = Pattern(pieces.iter().map(|piece| piece.item.clone()).collect());
            let steps = self.compile(&whole, None);
            Some(steps.into_iter().zip(pieces).map(|(step, piece)| (step, piece.end, piece.source)).collect())
        });
        steps.as_deref()
    }

    fn offset_at(&self, cx: &Context, instant: i64) -> i64 {
        let zones = Zones::of(cx);
        self.zone.as_ref().map_or_else(|| zones.offset_at(instant), |zone| zones.offset_in(zone, instant))
    }

    fn reading(&self, cx: &Context, Moment { kind, milliseconds }: Moment) -> Reading {
        let offset = if kind.has(Slot::Zone) { self.offset_at(cx, milliseconds) } else { 0 };
        Reading::new(milliseconds, offset, self.data.calendar, self.arithmetic.as_ref())
    }

    #[inline]
    fn write_step(&self, cx: &Context, step: &Step, reading: &Reading, out: &mut Output) {
        match step {
            Step::Text(text) => out.push(Part::Literal, text),
            Step::Field(writer) if writer.field.slot() == Slot::Zone => self.write_zone(cx, writer.field, reading, out),
            Step::Field(writer) => writer.write(reading, out),
        }
    }

    fn write_zone(&self, cx: &Context, field: Field, reading: &Reading, out: &mut Output) {
        let create = || Box::new(ZoneNames::new(self.settings.locale.name, self.data.numbering, &self.zone_name));
        let offset_at = |instant| if instant == reading.instant { reading.offset } else { self.offset_at(cx, instant) };
        self.zone_names.get_or_init(create).write(cx, field, reading.instant, &offset_at, &mut out.text);
        out.mark(Part::TimeZoneName);
    }

    pub fn write(&self, cx: &Context, moment: Moment, out: &mut Output) -> JsResult<()> {
        let (layout, reading) = (self.require_layout(cx, moment.kind)?, self.reading(cx, moment));
        for step in &layout.steps {
            self.write_step(cx, step, &reading, out);
        }
        Ok(())
    }

    /// Both ends are of one kind.
    pub fn write_range(&self, cx: &Context, ends: [Moment; 2], out: &mut Output) -> JsResult<()> {
        let layout = self.require_layout(cx, ends[0].kind)?;
        let readings = ends.map(|moment| self.reading(cx, moment));
        let differing = largest_difference(&readings, &layout.shown);
        let Some(steps) = differing.and_then(|slot| self.range_steps(layout, slot)) else {
            out.source = Some(Source::Shared);
            return self.write(cx, ends[0], out);
        };
        for (step, end, source) in steps {
            out.source = Some(*source);
            self.write_step(cx, step, &readings[*end], out);
        }
        Ok(())
    }
}

fn largest_difference([a, b]: &[Reading; 2], shown: &Skeleton) -> Option<Slot> {
    let fraction_unit = 10u16.pow(3 - shown.get(Slot::Fraction).map_or(3, |field| field.width.into()));
    let differences = [
        (Slot::Era, a.era != b.era),
        (Slot::Year, (a.year, a.related_year) != (b.year, b.related_year)),
        (Slot::Month, (a.month_number, a.is_leap_month) != (b.month_number, b.is_leap_month)),
        (Slot::Day, a.day != b.day),
        (Slot::DayPeriod, a.hour / 12 != b.hour / 12),
        (Slot::Hour, a.hour != b.hour),
        (Slot::Minute, a.minute != b.minute),
        (Slot::Second, a.second != b.second),
        (Slot::Fraction, a.millisecond / fraction_unit != b.millisecond / fraction_unit),
    ];
    differences.into_iter().find(|(_, differs)| *differs).map(|(slot, _)| slot)
}
