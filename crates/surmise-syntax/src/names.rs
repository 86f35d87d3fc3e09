//! Interned identifiers and strings.
//!
//! The words that the parser must recognize have fixed numbers and are found by a `match`, so a new table costs
//! nothing to set up. Names in angle brackets belong to hidden bindings; no identifier can spell them.

use std::cell::OnceCell;
use std::hash::BuildHasher;

use hashbrown::HashTable;

use crate::lexer::Tok;
use crate::{Text, Units, wtf8};

id! {
    /// An identifier or a string of one unit. Equal strings have equal names.
    Name,
}

macro_rules! well_known {
    (words { $($constant:ident $word:literal)* } keywords { $($token:ident $keyword:literal)* }) => {
        #[expect(dead_code, non_camel_case_types, clippy::upper_case_acronyms)]
        enum Number { $($constant,)* $($token,)* }

        impl Name {
            $(pub const $constant: Name = Name(Number::$constant as u32);)*
            /// Also the binding of `export default`, which no identifier can spell.
            pub const DEFAULT: Name = Name(Number::Default as u32);
        }

        const WELL_KNOWN: &[&[u8]] = &[$($word,)* $($keyword,)*];

        const KINDS: &[Tok] = &[$({ _ = $word; Tok::Identifier },)* $(Tok::$token,)*];

        /// The fixed name of a word, and the token it is when written without escapes.
        pub fn well_known(bytes: &[u8]) -> Option<(Name, Tok)> {
            let known = (bytes.len() < size_of::<u128>()).then(|| well_known_packed(pack(bytes)));
            known.filter(|(name, _)| WELL_KNOWN[name.0 as usize].len() == bytes.len())
        }
    };
}

/// The bytes of a short word, the first lowest, with zeros above them.
const fn pack(bytes: &[u8]) -> u128 {
    let mut padded = [0; size_of::<u128>()];
    padded.split_at_mut(bytes.len()).0.copy_from_slice(bytes);
    u128::from_le_bytes(padded)
}

/// A perfect hash of the well-known words. Comparing byte by byte would take branches that cannot be predicted.
struct WordTable {
    multiplier: u64,
    numbers: [u8; WordTable::PLACES],
    words: [u128; WELL_KNOWN.len()],
}

impl WordTable {
    const PLACES: usize = 1024;

    const fn place(multiplier: u64, word: u128) -> usize {
        ((word as u64).wrapping_mul(multiplier) >> (u64::BITS - WordTable::PLACES.ilog2())) as usize
    }

    /// Tries one multiplier after another, until no two words share a place.
    const fn new(multiplier: u64) -> WordTable {
        let mut table = WordTable { multiplier, numbers: [0; _], words: [0; _] };
        let (mut number, mut is_taken) = (0, [false; WordTable::PLACES]);
        while number < WELL_KNOWN.len() {
            let word = pack(WELL_KNOWN[number]);
            let place = WordTable::place(multiplier, word);
            if is_taken[place] {
                return WordTable::new(multiplier.wrapping_mul(0x2545_F491_4F6C_DD1D));
            }
            (is_taken[place], table.numbers[place], table.words[number]) = (true, number as u8, word);
            number += 1;
        }
        table
    }
}

/// [`well_known`], for the bytes of a word as [`pack`] gives them. Any other word gives what the empty one does, which
/// takes no branch.
#[inline(always)]
pub fn well_known_packed(word: u128) -> (Name, Tok) {
    static TABLE: WordTable = WordTable::new(0x9E37_79B9_7F4A_7C15);
    let number = usize::from(TABLE.numbers[WordTable::place(TABLE.multiplier, word)]);
    let number = std::hint::select_unpredictable(TABLE.words[number] == word, number, Name::EMPTY.index());
    (Name(number as u32), KINDS[number])
}

well_known! {
    words {
        EMPTY b"" UNDEFINED b"undefined" LENGTH b"length" PROTO b"__proto__" PROTOTYPE b"prototype"
        CONSTRUCTOR b"constructor" AS b"as" ASYNC b"async" FROM b"from" GET b"get" SET b"set" META b"meta" OF b"of"
        TARGET b"target" PROCESS b"process" ENV b"env" OBJECT b"Object"

        EXPORTS b"exports" REQUIRE b"require" MODULE b"module" FILENAME b"__filename" DIRNAME b"__dirname"

        USING b"using" AWAIT b"await" ARGUMENTS b"arguments" EVAL b"eval"

        IMPLEMENTS b"implements" INTERFACE b"interface" LET b"let" PACKAGE b"package" PRIVATE b"private"
        PROTECTED b"protected" PUBLIC b"public" STATIC b"static" YIELD b"yield"

        THIS b"<this>" NEW_TARGET b"<new.target>" ACTIVE_FUNCTION b"<function>" HOME_OBJECT b"<home>"
        FIELD_INITIALIZER b"<fields>" BRAND b"<brand>" STATIC_BRAND b"<static brand>" WITH_OBJECT b"<with>"
        EVAL_VARIABLES b"<variables>" NAMESPACE b"<namespace>" STAND_IN_PROCESS b"<process>" DIRECT_EVAL b"<eval>"
    }
    keywords {
        Break b"break" Case b"case" Catch b"catch" Class b"class" Const b"const" Continue b"continue"
        Debugger b"debugger" Default b"default" Delete b"delete" Do b"do" Else b"else" Enum b"enum" Export b"export"
        Extends b"extends" False b"false" Finally b"finally" For b"for" Function b"function" If b"if" Import b"import"
        In b"in" Instanceof b"instanceof" New b"new" Null b"null" Return b"return" Super b"super" Switch b"switch"
        This b"this" Throw b"throw" True b"true" Try b"try" Typeof b"typeof" Var b"var" Void b"void" While b"while"
        With b"with"
    }
}

/// The global that stands in for `process` in `process.env`, where there is no other.
pub const STAND_IN_PROCESS: &str = match str::from_utf8(WELL_KNOWN[Name::STAND_IN_PROCESS.0 as usize]) {
    Ok(name) => name,
    Err(_) => unreachable!(),
};

impl Name {
    /// The parameters of a CommonJS module, in order.
    pub(crate) const COMMON_JS: [Name; 5] = [Name::EXPORTS, Name::REQUIRE, Name::MODULE, Name::FILENAME, Name::DIRNAME];

    pub(crate) fn is_eval_or_arguments(self) -> bool {
        self == Name::EVAL || self == Name::ARGUMENTS
    }

    pub(crate) fn is_reserved_in_strict_code(self) -> bool {
        (Name::IMPLEMENTS..=Name::YIELD).contains(&self)
    }

    /// Whether some context forbids it as an identifier.
    pub(crate) fn is_restricted(self) -> bool {
        (Name::AWAIT..=Name::YIELD).contains(&self)
    }

    pub(crate) fn is_hidden(self) -> bool {
        (Name::THIS..=Name::DIRECT_EVAL).contains(&self)
    }
}

/// The strings behind the [`Name`]s of one unit.
#[derive(Debug)]
pub struct Names {
    /// The spellings, end to end, as WTF-8.
    spellings: Vec<u8>,
    table: HashTable<Entry>,
    /// The entries that follow the well-known names, by number.
    entries: Vec<Entry>,
    texts: Vec<OnceCell<Text>>,
    hasher: foldhash::fast::RandomState,
}

#[derive(Clone, Copy, Debug)]
struct Entry {
    /// The packed bytes of a short spelling, which spare a search from reading it. Zero for a long one.
    packed: [u64; 2],
    start: usize,
    length: u32,
    name: Name,
}

impl Entry {
    fn spelling(self, spellings: &[u8]) -> &[u8] {
        &spellings[self.start..][..self.length as usize]
    }
}

impl Names {
    pub(crate) fn new() -> Self {
        Self {
            spellings: Vec::with_capacity(256),
            table: HashTable::with_capacity(28),
            entries: Vec::with_capacity(28),
            texts: vec![OnceCell::new(); WELL_KNOWN.len()],
            hasher: Default::default(),
        }
    }

    pub fn text(&self, name: Name) -> &Text {
        self.texts[name.index()].get_or_init(|| Text::from_wtf8(self.bytes(name)))
    }

    pub(crate) fn len(&self) -> usize {
        self.texts.len()
    }

    pub(crate) fn bytes(&self, name: Name) -> &[u8] {
        match name.index().checked_sub(WELL_KNOWN.len()) {
            Some(index) => self.entries[index].spelling(&self.spellings),
            None => WELL_KNOWN[name.index()],
        }
    }

    pub(crate) fn intern(&mut self, bytes: &[u8]) -> Name {
        well_known(bytes).map_or_else(|| self.intern_ordinary(bytes), |(name, _)| name)
    }

    pub(crate) fn intern_text(&mut self, text: &Text) -> Name {
        let name = match text.units() {
            Units::Latin1(bytes) if bytes.is_ascii() => self.intern(bytes),
            _ => self.intern(&wtf8::from_units(text.to_utf16().into_iter())),
        };
        self.texts[name.index()].get_or_init(|| text.clone());
        name
    }

    /// Interns a string that is not well known.
    pub(crate) fn intern_ordinary(&mut self, bytes: &[u8]) -> Name {
        if bytes.len() < size_of::<u128>() {
            return self.intern_packed(pack(bytes), bytes);
        }
        let hash = self.hasher.hash_one(bytes);
        match self.table.find(hash, |entry| entry.spelling(&self.spellings) == bytes) {
            Some(entry) => entry.name,
            None => self.insert(hash, [0; 2], bytes),
        }
    }

    /// [`Names::intern_ordinary`], for a short string that has been packed.
    #[inline]
    pub(crate) fn intern_packed(&mut self, word: u128, bytes: &[u8]) -> Name {
        let packed = [word as u64, (word >> 64) as u64];
        let hash = hash_packed(&self.hasher, packed);
        match self.table.find(hash, |entry| entry.packed == packed && entry.length as usize == bytes.len()) {
            Some(entry) => entry.name,
            None => self.insert(hash, packed, bytes),
        }
    }

    #[inline(never)]
    fn insert(&mut self, hash: u64, packed: [u64; 2], bytes: &[u8]) -> Name {
        let (start, length, name) = (self.spellings.len(), bytes.len() as u32, Name(self.len() as u32));
        let entry = Entry { packed, start, length, name };
        self.spellings.extend_from_slice(bytes);
        self.entries.push(entry);
        self.texts.push(OnceCell::new());
        self.table.insert_unique(hash, entry, |entry| match (entry.length as usize) < size_of::<u128>() {
            true => hash_packed(&self.hasher, entry.packed),
            false => self.hasher.hash_one(entry.spelling(&self.spellings)),
        });
        name
    }
}

#[inline(always)]
fn hash_packed(hasher: &impl BuildHasher, [low, high]: [u64; 2]) -> u64 {
    hasher.hash_one((low, high))
}
