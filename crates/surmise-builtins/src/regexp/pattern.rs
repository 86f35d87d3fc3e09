//! Compiled patterns. They are immutable, so regular expressions with the same source and flags
//! share one, and with it their machine code.

use std::cell::Cell;
use std::fmt::Display;

use surmise_regexp::{Abort, Anchor, Captures, Effort, Flags, Host, Regex, Scratch, SyntaxError, Text};
use surmise_vm::{Boxed, Chars, Context, Footprint, JsResult, JsString, Key, List, Root, Search, Throw, Trace};

const CACHE_SETS: usize = 256;
const CACHE_WAYS: usize = 4;
/// The cache starts afresh when its patterns take more than this, or than such a fraction of the heap's limit.
const CACHE_BYTES: usize = 16 << 20;
const CACHE_FRACTION: usize = 8;

#[derive(Trace)]
#[checkpoint(keep)]
pub(super) struct Pattern {
    pub source: JsString,
    pub regex: Regex,
    /// A key for each of the regex's names, if it has any.
    pub group_keys: Option<List<Key>>,
    footprint: Footprint,
}

/// The patterns that a runtime compiled lately. Each set is ordered from the most recently used.
#[derive(Root)]
#[checkpoint(keep)]
struct Cache {
    sets: [[Cell<Option<Boxed<Pattern>>>; CACHE_WAYS]; CACHE_SETS],
    bytes: Cell<usize>,
}

impl Default for Cache {
    fn default() -> Self {
        Cache { sets: std::array::from_fn(|_| Default::default()), bytes: Cell::new(0) }
    }
}

impl Cache {
    /// Counts a new pattern, which is about to push `evicted` out.
    fn make_room(&self, cx: &Context, new: &Pattern, evicted: Option<Boxed<Pattern>>) {
        let mut kept = self.bytes.get() - evicted.map_or(0, |pattern| pattern.footprint.bytes());
        if kept > CACHE_BYTES.min(cx.heap.max_bytes() / CACHE_FRACTION) {
            self.sets.as_flattened().iter().for_each(|place| place.set(None));
            kept = 0;
        }
        self.bytes.set(kept + new.footprint.bytes());
    }
}

impl Pattern {
    pub fn compile(cx: &Context, source: JsString, flags: Flags) -> JsResult<Boxed<Pattern>> {
        let cache = cx.state::<Cache>();
        let set = &cache.sets[(source.hash(cx) as usize + usize::from(flags.bits())) % CACHE_SETS];
        let is_wanted = |known: &Boxed<Pattern>| known.flags() == flags && known.source.equals(cx, source);
        cx.observer().inspect(|observer| observer.pattern_given(cx, source));
        let (way, pattern) = match (0..CACHE_WAYS).find_map(|way| Some((way, set[way].get().filter(is_wanted)?))) {
            Some(hit) => hit,
            None => {
                let pattern = Pattern::parse(cx, source, flags)?;
                cache.make_room(cx, &pattern, set[CACHE_WAYS - 1].get());
                (CACHE_WAYS - 1, pattern)
            }
        };
        (0..way).rev().for_each(|way| set[way + 1].set(set[way].get()));
        set[0].set(Some(pattern));
        Ok(pattern)
    }

    fn parse(cx: &Context, source: JsString, flags: Flags) -> JsResult<Boxed<Pattern>> {
        let chars = source.chars(cx);
        if chars.len() > Regex::MAX_PATTERN_LENGTH {
            return Err(cx.syntax_error(complaint(chars, flags, SyntaxError::TooLarge)));
        }
        cx.check_allocation(chars.len() * Regex::PARSER_BYTES_PER_UNIT)?;
        let (claim, has_failed) = (Footprint::default(), Cell::new(false));
        let should_stop = |bytes| {
            has_failed.set(cx.poll().and_then(|()| cx.extend_claim(&claim, bytes)).is_err());
            has_failed.get()
        };
        let regex = Regex::interruptibly(&chars.to_utf16(), flags, &should_stop);
        if has_failed.get() {
            return Err(Throw::pending());
        }
        drop(claim);
        let regex = regex.map_err(|error| cx.syntax_error(complaint(source.chars(cx), flags, error)))?;
        cx.check_allocation(regex.estimated_bytes())?;
        let group_keys = (!regex.names().is_empty()).then(|| List::new(cx));
        if let Some(keys) = group_keys {
            for group in regex.names() {
                keys.push(cx, cx.key_from_chars(Chars::Wide(&group.name)))?;
            }
        }
        let footprint = Footprint::default();
        footprint.set(&cx.heap, regex.estimated_bytes());
        Ok(Boxed::new(cx, Pattern { source, regex, group_keys, footprint }))
    }

    #[inline]
    pub fn flags(&self) -> Flags {
        self.regex.flags()
    }

    #[inline]
    pub fn anchor(&self) -> Anchor {
        if self.flags().contains(Flags::STICKY) { Anchor::Here } else { Anchor::Anywhere }
    }

    #[inline(always)]
    pub fn fails_at_once(&self, subject: Chars, start: usize) -> bool {
        self.regex.fails_at_once(text_of(subject), start, self.anchor())
    }

    /// Whether a match starts from `lastIndex`, and sets it.
    #[inline(always)]
    pub fn advances(&self) -> bool {
        self.flags().intersects(Flags::GLOBAL | Flags::STICKY)
    }

    #[inline(always)]
    pub fn search<'s>(
        &self,
        cx: &Context,
        subject: Chars,
        start: usize,
        anchor: Anchor,
        scratch: &'s mut Scratch,
    ) -> JsResult<Option<Captures<'s>>> {
        let mut host = Runtime { cx, pattern: self, subject };
        self.regex.search(text_of(subject), start, anchor, scratch, &mut host).map_err(|abort| self.throw(cx, abort))
    }

    #[cold]
    fn throw(&self, cx: &Context, abort: Abort) -> Throw {
        match abort {
            Abort::Interrupted => Throw::pending(),
            Abort::StackExhausted => cx.range_error(abort.to_string()),
            Abort::TooLarge => cx.syntax_error(complaint(self.source.chars(cx), self.flags(), abort)),
        }
    }
}

#[inline(always)]
fn text_of(subject: Chars<'_>) -> Text<'_> {
    match subject {
        Chars::Latin1(bytes) => Text::Latin1(bytes),
        Chars::Wide(units) => Text::Utf16(units),
    }
}

struct Runtime<'a> {
    cx: &'a Context,
    pattern: &'a Pattern,
    subject: Chars<'a>,
}

impl Host for Runtime<'_> {
    fn should_stop(&mut self) -> bool {
        self.cx.poll().is_err()
    }

    fn allows_stack(&mut self, bytes: usize) -> bool {
        self.cx.check_allocation(bytes).is_ok()
    }

    fn note_effort(&mut self, Effort { steps, steps_since_noted, start, end }: Effort) {
        if let Some(observer) = self.cx.observer() {
            let (source, flags) = (self.pattern.source, &self.pattern.flags());
            let text = self.subject.slice(start.min(end)..end);
            observer.pattern_searched(self.cx, Search { source, flags, text, steps, steps_since_noted });
        }
    }

    /// A runtime without a JIT makes no machine code of any kind.
    #[cfg(feature = "jit")]
    fn code_memory(&mut self) -> Option<&surmise_regexp::CodeMemory> {
        #[derive(Default, Root)]
        #[checkpoint(keep)]
        struct Memory(surmise_regexp::CodeMemory);
        self.cx.jit().map(|_| &self.cx.state::<Memory>().0)
    }
}

fn complaint(source: Chars, flags: Flags, reason: impl Display) -> String {
    const MAX_QUOTED: usize = 1000;
    let ellipsis = if source.len() > MAX_QUOTED { "…" } else { "" };
    let quoted = source.slice(0..source.len().min(MAX_QUOTED)).to_rust();
    format!("Invalid regular expression: /{quoted}{ellipsis}/{flags}: {reason}")
}

pub(super) fn parse_flags(cx: &Context, letters: JsString) -> JsResult<Flags> {
    Flags::parse(letters.chars(cx).iter()).ok_or_else(|| {
        cx.syntax_error(format!("Invalid flags supplied to RegExp constructor '{}'", letters.excerpt(cx)))
    })
}

/// The early errors of a literal.
pub fn validate_literal(source: &[u16], letters: &str) -> Result<(), String> {
    let flags = Flags::parse(letters.chars()).ok_or("Invalid regular expression flags")?;
    surmise_regexp::validate(source, flags).map_err(|error| complaint(Chars::Wide(source), flags, error))
}
