//! Shorthand for the tables of the eight classes. A row's expression may be anything that is [`ToValue`],
//! and its `this` is the `temporal_rs` value, already checked.
//!
//! [`ToValue`]: super::object::ToValue

/// Rows of `"name" length => expression`.
macro_rules! functions {
    (|$cx:ident, $args:ident| { $($name:literal $length:literal => $body:expr,)* }) => {
        &[$(surmise_vm::member::method($name, $length, |$cx, _, $args| {
            _ = $args;
            super::object::ToValue::to_value($body, $cx)
        })),*]
    };
}

/// Rows of `"name" length => expression`.
macro_rules! methods {
    (|$cx:ident, $this:ident: $class:ty, $args:ident| { $($name:literal $length:literal => $body:expr,)* }) => {
        &[$(surmise_vm::member::method($name, $length, |$cx, this, $args| {
            let $this: $class = super::object::receiver($cx, this, $args)?;
            super::object::ToValue::to_value($body, $cx)
        })),*]
    };
}

/// Rows of `"name" => expression`.
macro_rules! getters {
    (|$cx:ident, $this:ident: $class:ty| { $($name:literal => $body:expr,)* }) => {
        &[$(surmise_vm::member::getter(concat!("get ", $name), |$cx, this, args| {
            let $this: $class = super::object::receiver($cx, this, args)?;
            super::object::ToValue::to_value($body, $cx)
        })),*]
    };
}

macro_rules! year_month_getters {
    ($class:ty) => {
        getters!(|cx, this: $class| {
            "calendarId" => this.calendar().identifier(),
            "era" => this.era().as_deref(),
            "eraYear" => this.era_year(),
            "year" => this.year(),
            "month" => this.month(),
            "monthCode" => this.month_code().as_str(),
            "daysInMonth" => this.days_in_month(),
            "daysInYear" => this.days_in_year(),
            "monthsInYear" => this.months_in_year(),
            "inLeapYear" => this.in_leap_year(),
        })
    };
}

macro_rules! day_getters {
    ($class:ty) => {
        getters!(|cx, this: $class| {
            "day" => this.day(),
            "dayOfWeek" => this.day_of_week(),
            "dayOfYear" => this.day_of_year(),
            "weekOfYear" => this.week_of_year(),
            "yearOfWeek" => this.year_of_week(),
            "daysInWeek" => this.days_in_week(),
        })
    };
}

macro_rules! time_getters {
    ($class:ty) => {
        getters!(|cx, this: $class| {
            "hour" => this.hour(),
            "minute" => this.minute(),
            "second" => this.second(),
            "millisecond" => this.millisecond(),
            "microsecond" => this.microsecond(),
            "nanosecond" => this.nanosecond(),
        })
    };
}

/// A class, from the name of its `static`, its constructor's length, its statics, and groups of members. It gets the
/// members that all classes share.
macro_rules! class {
    ($table:ident: $class:ident, $length:literal, statics: $statics:expr, members: [$($members:expr),* $(,)?] $(,)?) => {{
        use surmise_vm::member::{method, to_string_tag};
        use super::object;
        Builtin {
            statics: &surmise_vm::joined![surmise_vm::Member: &[method("from", 1, object::from::<$class>)], $statics],
            members: &surmise_vm::joined![surmise_vm::Member: $($members,)* &[
                method("toString", 0, |cx, this, args| object::to_string::<$class>(cx, this, args, args.get(0))),
                method("toJSON", 0, object::to_json::<$class>),
                method("toLocaleString", 0, |cx, this, args| {
                    super::english::to_locale_string(cx, object::Class::into_slots(object::receiver::<$class>(cx, this, args)?), args)
                }),
                method("valueOf", 0, object::value_of),
                to_string_tag(concat!("Temporal.", stringify!($class))),
            ]],
            ..Builtin::class(surmise_vm::BuiltinId::Other(&$table), stringify!($class), $length, object::construct::<$class>)
        }
    }};
}
