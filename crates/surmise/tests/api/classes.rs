use surmise::{Context, Error, Function, Instance, Result, Runtime};

use crate::{failure, stressed, text};

struct Account {
    owner: String,
    cents: u32,
}

#[surmise::class]
impl Account {
    #[js(constructor)]
    fn new(owner: String, cents: Option<u32>) -> Result<Account> {
        if owner.is_empty() {
            Err(Error::range_error("no owner"))
        } else {
            Ok(Account { owner, cents: cents.unwrap_or(0) })
        }
    }

    fn open_for(owner: &str) -> Account {
        Account { owner: owner.to_owned(), cents: 1 }
    }

    #[js(get)]
    fn owner(&self) -> &str {
        &self.owner
    }

    #[js(set)]
    fn set_owner(&mut self, owner: String) {
        self.owner = owner;
    }

    #[js(name = "drain")]
    fn take_all_from(&mut self, cx: &mut Context, other: Instance<Account>) -> Result<u32> {
        self.cents += other.with_mut(cx, |other, _| other.empty())?;
        Ok(self.cents)
    }

    #[js(skip)]
    fn empty(&mut self) -> u32 {
        std::mem::take(&mut self.cents)
    }
}

struct Token;

#[surmise::class(name = "Opaque")]
impl Token {}

fn bank() -> Runtime {
    let mut rt = stressed();
    rt.class::<Account>().unwrap();
    rt.set_global("token", Token).unwrap();
    rt
}

#[test]
fn members_are_where_a_class_has_them() -> Result<()> {
    let mut rt = bank();
    assert_eq!(
        text(&mut rt, "var a = new Account('Ann', 5); a.owner += '!'; [a.owner, a.drain(Account.openFor('Bo'))]"),
        "Ann!,6"
    );
    assert_eq!(text(&mut rt, "Object.getOwnPropertyNames(Account.prototype)"), "constructor,owner,drain");
    assert_eq!(text(&mut rt, "token"), "[object Opaque]");
    assert_eq!(rt.global::<Instance<Account>>("a")?.with(&mut rt, |account, _| account.cents)?, 6);
    Ok(())
}

#[test]
fn a_script_can_extend_a_class() -> Result<()> {
    let mut rt = bank();
    let check: Function = rt.eval(
        "class Joint extends Account { #extra = '&'; get both() { return this.owner + this.#extra } }
        (plain) => [new Joint('x').both, plain instanceof Account, plain instanceof Joint].join()",
    )?;
    let plain = Instance::new(&mut rt, Account::open_for("y"))?;
    assert_eq!(check.call::<String>(&mut rt, (plain,))?, "x&,true,false");
    Ok(())
}

#[test]
fn misuse_is_an_exception() {
    let mut rt = bank();
    for (source, expected) in [
        ("Account('a')", "TypeError: Constructor Account requires 'new'"),
        ("new Account('')", "RangeError: no owner"),
        ("new token.constructor()", "TypeError: Illegal constructor Opaque"),
        (
            "new Account('a').drain(token)",
            "TypeError: argument 1 of drain: expected an instance of Account, found #<Opaque>",
        ),
        (
            "Account.prototype.owner",
            "TypeError: the receiver of get owner: expected an instance of Account, found #<Account>",
        ),
        ("var a = new Account('a'); a.drain(a)", "TypeError: the Account is in use by a call that has not returned"),
    ] {
        assert_eq!(failure(&mut rt, source).to_string(), expected);
    }
}

#[test]
fn a_member_may_be_named_after_a_well_known_symbol() -> Result<()> {
    struct Countdown(u32);

    #[surmise::class]
    impl Countdown {
        #[js(constructor)]
        fn new(from: u32) -> Countdown {
            Countdown(from)
        }

        #[js(name = "Symbol.iterator")]
        fn iterate(&self, cx: &mut Context) -> Result<surmise::Value> {
            cx.eval(&format!("Array({}).keys()", self.0))
        }

        #[js(get, name = "[Symbol.toStringTag]")]
        fn tag(&self) -> String {
            format!("From {}", self.0)
        }
    }

    struct Misspelled;

    #[surmise::class]
    impl Misspelled {
        #[js(name = "Symbol.iterater")]
        fn iterate(&self) {}
    }

    let mut rt = stressed();
    rt.class::<Countdown>()?;
    assert_eq!(text(&mut rt, "[...new Countdown(3)] + ' ' + new Countdown(3)"), "0,1,2 [object From 3]");
    assert_eq!(text(&mut rt, "Countdown.prototype[Symbol.iterator].name"), "[Symbol.iterator]");
    assert_eq!(text(&mut rt, "Object.getOwnPropertyNames(Countdown.prototype)"), "constructor");
    let error = rt.class::<Misspelled>().unwrap_err();
    assert_eq!(error.message(), "the member Symbol.iterater is named after no well-known symbol");
    Ok(())
}
