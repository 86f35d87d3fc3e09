//! The sets that `\p{…}` can name. Finding a name is cheap; loading its members is a second step,
//! which validation leaves out.

use std::ops::RangeInclusive;

use icu_properties::props::{BasicEmoji, GeneralCategory, GeneralCategoryGroup, IdContinue, IdStart, Script};
use icu_properties::script::ScriptWithExtensions;
use icu_properties::{CodePointMapData, CodePointSetData, CodePointSetDataBorrowed, EmojiSetData, PropertyParser};

use super::{CharSet, ClassSet, MAX_CODE_POINT};

const EMOJI: &str = include_str!(concat!(env!("OUT_DIR"), "/emoji.txt"));

pub(crate) enum Property {
    UpTo(u32),
    Assigned,
    Binary(CodePointSetDataBorrowed<'static>),
    Category(GeneralCategoryGroup),
    Script(Script),
    ScriptExtensions(Script),
    /// Emoji of one kind, or of every kind.
    Emoji(Option<EmojiKind>),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum EmojiKind {
    Basic,
    Keycap,
    Modifier,
    Flag,
    Tag,
    Joined,
}

impl EmojiKind {
    fn of(sequence: &str) -> Self {
        match sequence.chars().next_back() {
            _ if sequence.contains('\u{200D}') => Self::Joined,
            Some('\u{20E3}') => Self::Keycap,
            Some('\u{1F3FB}'..='\u{1F3FF}') => Self::Modifier,
            Some('\u{1F1E6}'..='\u{1F1FF}') => Self::Flag,
            Some('\u{E007F}') => Self::Tag,
            _ => Self::Basic,
        }
    }
}

impl Property {
    /// Looks up the text between the braces.
    pub fn find(text: &str) -> Option<Self> {
        let category = |name| PropertyParser::<GeneralCategoryGroup>::new().get_strict(name).map(Self::Category);
        if let Some((name, value)) = text.split_once('=') {
            return match name {
                "General_Category" | "gc" => category(value),
                "Script" | "sc" => find_script(value).map(Self::Script),
                "Script_Extensions" | "scx" => find_script(value).map(Self::ScriptExtensions),
                _ => None,
            };
        }
        Some(match text {
            "Any" => Self::UpTo(MAX_CODE_POINT),
            "ASCII" => Self::UpTo(0x7F),
            "Assigned" => Self::Assigned,
            "space" => return Self::find("White_Space"),
            "RGI_Emoji" => Self::Emoji(None),
            "Basic_Emoji" => Self::Emoji(Some(EmojiKind::Basic)),
            "Emoji_Keycap_Sequence" => Self::Emoji(Some(EmojiKind::Keycap)),
            "RGI_Emoji_Modifier_Sequence" => Self::Emoji(Some(EmojiKind::Modifier)),
            "RGI_Emoji_Flag_Sequence" => Self::Emoji(Some(EmojiKind::Flag)),
            "RGI_Emoji_Tag_Sequence" => Self::Emoji(Some(EmojiKind::Tag)),
            "RGI_Emoji_ZWJ_Sequence" => Self::Emoji(Some(EmojiKind::Joined)),
            _ => {
                return category(text).or_else(|| CodePointSetData::new_for_ecma262(text.as_bytes()).map(Self::Binary));
            }
        })
    }

    pub fn has_strings(&self) -> bool {
        matches!(self, Self::Emoji(_))
    }

    pub fn members(&self) -> ClassSet {
        let categories = CodePointMapData::<GeneralCategory>::new();
        ClassSet::from(match *self {
            Self::UpTo(last) => CharSet::new([(0, last)]),
            Self::Assigned => collect(categories.iter_ranges_for_value(GeneralCategory::Unassigned)).complement(),
            Self::Binary(set) => collect(set.iter_ranges()),
            Self::Category(group) => collect(categories.iter_ranges_for_group(group)),
            Self::Script(script) => collect(CodePointMapData::<Script>::new().iter_ranges_for_value(script)),
            Self::ScriptExtensions(script) => collect(ScriptWithExtensions::new().get_script_extensions_ranges(script)),
            Self::Emoji(kind) => return emoji(kind),
        })
    }
}

/// ICU also knows the ISO 15924 codes that Unicode gives to no character; patterns may not use those.
fn find_script(name: &str) -> Option<Script> {
    let script = PropertyParser::<Script>::new().get_strict(name)?;
    CodePointMapData::<Script>::new().iter_ranges_for_value(script).next().map(|_| script)
}

fn collect(ranges: impl Iterator<Item = RangeInclusive<u32>>) -> CharSet {
    CharSet::new(ranges.map(RangeInclusive::into_inner).collect::<Vec<_>>())
}

fn emoji(wanted: Option<EmojiKind>) -> ClassSet {
    let is_wanted = |kind| wanted.is_none_or(|wanted| wanted == kind);
    let mut set = ClassSet::default();
    if is_wanted(EmojiKind::Basic) {
        // The list lacks the components, such as lone skin tones, that ICU's set has.
        let basic = EmojiSetData::new::<BasicEmoji>().static_to_owned();
        set.chars = collect(basic.to_code_point_inversion_list_string_list().code_points().iter_ranges());
    }
    for sequence in EMOJI.lines().filter(|line| line.chars().nth(1).is_some() && is_wanted(EmojiKind::of(line))) {
        set.insert_string(sequence.chars().map(u32::from).collect());
    }
    set
}

pub(crate) fn is_identifier_start(c: u32) -> bool {
    matches!(c, 0x24 | 0x5F) || CodePointSetData::new::<IdStart>().contains32(c)
}

pub(crate) fn is_identifier_part(c: u32) -> bool {
    matches!(c, 0x24 | 0x200C | 0x200D) || CodePointSetData::new::<IdContinue>().contains32(c)
}
