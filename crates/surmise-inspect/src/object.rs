//! What is shown of each kind of object.

use surmise_vm::bytecode::CodeKind;
use surmise_vm::{
    Array, ArrayBuffer, Closure, ErrorData, JsResult, Key, Kind, Object, Property, TypedArray, Unpacked, Value,
};

use super::internals::{self, Internals};
use super::layout::Parts;
use super::{Color, Printer, plural};

/// How many elements or entries of a collection are shown.
const MAX_ITEMS: usize = 100;
/// How far up the prototype chain a class with a name is looked for.
const MAX_ANCESTORS: usize = 16;

/// What the prototype chain says about an object.
struct Names {
    /// `None` without a prototype.
    class: Option<String>,
    tag: Option<String>,
}

impl Names {
    /// Such as `Map(2) `, or `Stack [Tag] `.
    fn prefix(&self, fallback: &str, size: &str) -> String {
        let tag = self.tag.as_ref().filter(|&tag| tag != self.class.as_deref().unwrap_or(fallback));
        let tag = tag.map(|tag| format!("[{tag}] ")).unwrap_or_default();
        match &self.class {
            Some(class) => format!("{class}{size} {tag}"),
            None => format!("[{fallback}{size}: null prototype] {tag}"),
        }
    }

    /// The prefix, unless the class is `base` itself.
    fn subclass_of(&self, base: &str) -> String {
        if self.are_just(base) { String::new() } else { self.prefix(base, "") }
    }

    fn are_just(&self, class: &str) -> bool {
        self.class.as_deref() == Some(class) && self.tag.is_none()
    }
}

impl Printer<'_> {
    pub(super) fn object(&mut self, object: Object) -> JsResult<String> {
        self.cx.check_stack()?;
        let internals = internals::of(self.cx, object, MAX_ITEMS)?;
        if let Internals::Proxy(target) = internals {
            let Some(target) = target else { return Ok(self.paint(Color::SPECIAL, "<Revoked Proxy>")) };
            let [open, close] = ["Proxy(", ")"].map(|text| self.paint(Color::SPECIAL, text));
            return Ok(format!("{open}{}{close}", self.object(target)?));
        }
        if self.open.contains(&object) {
            if !self.circular.contains(&object) {
                self.circular.push(object);
            }
            return Ok(self.paint(Color::SPECIAL, format!("[Circular *{}]", self.circular_number(object).unwrap_or(0))));
        }
        let (names, keys) = (self.names(object), self.shown_keys(object)?);
        let mut parts = self.outline(object, &internals, &names);
        if !keys.is_empty() || has_items(object, &internals) {
            if self.open.len() > self.style.depth {
                let name = names.prefix(if object.kind() == Kind::Array { "Array" } else { "Object" }, "");
                let name =
                    if names.class.is_some() { format!("[{}]", name.trim_end()) } else { name.trim_end().into() };
                return Ok(self.paint(Color::SPECIAL, name));
            }
            self.latest_depth = self.open.len();
            self.open.push(object);
            self.add_items(object, &internals, &mut parts)?;
            parts.is_numeric &= keys.is_empty();
            for key in keys.iter() {
                let property = self.own(object, key)?;
                let name =
                    if self.is_enumerable(object, key)? { self.key(key) } else { format!("[{}]", self.key(key)) };
                parts.entries.push(format!("{name}: {}", self.property(property)?));
            }
            self.open.pop();
        }
        let mark =
            self.circular_number(object).map(|number| self.paint(Color::SPECIAL, format!("<ref *{number}>")) + " ");
        Ok(mark.unwrap_or_default() + &self.lay_out(parts))
    }

    fn circular_number(&self, object: Object) -> Option<usize> {
        self.circular.iter().position(|&other| other == object).map(|index| index + 1)
    }

    fn text_of(&self, object: Object, key: Key) -> Option<String> {
        super::text_property(self.cx, object, key)
    }

    fn names(&self, object: Object) -> Names {
        let cx = self.cx;
        // An object's own `constructor` says what it is the prototype of, and not what it is.
        let ancestors =
            |parent| std::iter::successors(Some(parent), |it: &Object| it.shape(cx).prototype()).take(MAX_ANCESTORS);
        let name_of = |ancestor: Object| {
            let own = Some(ancestor).filter(|it| !it.is_proxy(cx))?.ordinary_get_own(cx, cx.names.constructor)?;
            Some(own.value.as_object().filter(|it| it.is_callable())?.function_name(cx)).filter(|name| !name.is_empty())
        };
        let class = object.shape(cx).prototype().map(|parent| ancestors(parent).find_map(name_of));
        let class = class.map(|name| name.unwrap_or_else(|| "Object".into()));
        // A tag that shows as a property need not show twice.
        let is_listed = object.ordinary_get_own(cx, cx.symbols.to_string_tag).is_some_and(Property::is_enumerable);
        Names { class, tag: self.text_of(object, cx.symbols.to_string_tag).filter(|tag| !tag.is_empty() && !is_listed) }
    }

    /// `None` for the binding of a module that has not run yet.
    fn own(&self, object: Object, key: Key) -> JsResult<Option<Property>> {
        Ok(self.cx.catch(object.get_own(self.cx, key))?.ok().flatten())
    }

    fn is_enumerable(&self, object: Object, key: Key) -> JsResult<bool> {
        Ok(self.own(object, key)?.is_none_or(Property::is_enumerable))
    }

    /// The keys of the properties that are not shown as items.
    fn shown_keys(&self, object: Object) -> JsResult<surmise_vm::List<Key>> {
        let cx = self.cx;
        let is_indexed = matches!(object.kind(), Kind::Array | Kind::TypedArray);
        let is_indexed = is_indexed || object.wrapped_primitive().is_some_and(Value::is_string);
        let is_error = object.downcast::<ErrorData>().is_some();
        let all = if is_indexed { object.ordinary_own_keys(cx)? } else { object.own_keys(cx)? };
        let shown = surmise_vm::List::new(cx);
        for index in 0..all.len() {
            cx.poll()?;
            let key = all.at(index);
            let is_shown = match key {
                _ if key.is_private() || is_indexed && key.as_index().is_some() => false,
                _ if is_error && [cx.names.name, cx.names.message, cx.names.stack].contains(&key) => false,
                _ => self.is_enumerable(object, key)?,
            };
            if is_shown {
                shown.push(cx, key)?;
            }
        }
        // An error shows these too, although they are not enumerable.
        for key in is_error.then(|| [cx.names.cause, cx.key("errors")]).into_iter().flatten() {
            if !self.is_enumerable(object, key)? {
                shown.push(cx, key)?;
            }
        }
        Ok(shown)
    }

    fn property(&mut self, property: Option<Property>) -> JsResult<String> {
        let Some(property) = property else { return Ok(self.paint(Color::SPECIAL, "<uninitialized>")) };
        let Some(accessor) = property.accessor() else { return self.child(property.value) };
        Ok(match (accessor.getter().is_object(), accessor.setter().is_object()) {
            (true, true) => self.paint(Color::SPECIAL, "[Getter/Setter]"),
            (true, false) => self.paint(Color::SPECIAL, "[Getter]"),
            (false, true) => self.paint(Color::SPECIAL, "[Setter]"),
            (false, false) => self.primitive(Value::UNDEFINED),
        })
    }

    /// All but the entries.
    fn outline(&self, object: Object, internals: &Internals, names: &Names) -> Parts {
        let based = |base| Parts { base, ..Parts::default() };
        let braced = |prefix| Parts { prefix, ..Parts::default() };
        let listed = |prefix| Parts { prefix, is_list: true, is_numeric: true, ..Parts::default() };
        let size = format!("({})", length_of(object));
        match (internals, object.kind(), object.wrapped_primitive()) {
            (_, Kind::Array, _) if names.are_just("Array") => listed(String::new()),
            (_, Kind::Array | Kind::TypedArray, _) => listed(names.prefix("Array", &size)),
            (_, Kind::Arguments, _) => braced("[Arguments] ".into()),
            (_, _, Some(primitive)) => {
                let kind = wrapper_class(primitive);
                let subclass = names.class.as_ref().filter(|&class| *class != kind);
                let subclass = subclass.map(|class| format!(" ({class})")).unwrap_or_default();
                based(format!("[{kind}{subclass}: {}]", self.primitive(primitive)))
            }
            (Internals::Map(size, _), ..) => braced(names.prefix("Map", &format!("({size})"))),
            (Internals::Set(size, _), ..) => braced(names.prefix("Set", &format!("({size})"))),
            (Internals::Iterator(name, ..), ..) => braced(format!("[{name}] ")),
            (Internals::Date(text), ..) => based(self.paint(Color::DATE, names.subclass_of("Date") + text)),
            (Internals::RegExp(text), ..) => based(self.paint(Color::PATTERN, names.subclass_of("RegExp") + text)),
            (Internals::Described(text), ..) => based(format!("{} <{text}>", names.tag.as_deref().unwrap_or("Object"))),
            _ if object.is_callable() => based(self.paint(Color::SPECIAL, self.function(object))),
            _ if object.downcast::<ErrorData>().is_some() => based(self.error(object, names)),
            _ if names.are_just("Object") => Parts::default(),
            _ if names.class.is_none() && names.tag.as_deref() == Some("Module") => braced(names.prefix("Module", "")),
            _ => braced(names.prefix("Object", "")),
        }
    }

    fn function(&self, function: Object) -> String {
        let name = Some(function.function_name(self.cx)).filter(|name| !name.is_empty());
        let template = function.cast::<Closure>().map(|closure| closure.code().template().clone());
        let template = template.filter(|template| matches!(template.kind, CodeKind::Function(_)));
        if template.as_ref().is_some_and(|template| template.is_class_constructor()) {
            let parent = function.shape(self.cx).prototype().filter(|parent| !parent.is_proxy(self.cx));
            let parent = parent.map(|parent| parent.function_name(self.cx)).filter(|name| !name.is_empty());
            let parent = parent.map(|name| format!(" extends {name}")).unwrap_or_default();
            return format!("[class {}{parent}]", name.as_deref().unwrap_or("(anonymous)"));
        }
        let kind = match template.map(|template| (template.is_async(), template.is_generator())) {
            Some((true, true)) => "AsyncGeneratorFunction",
            Some((true, false)) => "AsyncFunction",
            Some((false, true)) => "GeneratorFunction",
            _ => "Function",
        };
        name.map_or_else(|| format!("[{kind} (anonymous)]"), |name| format!("[{kind}: {name}]"))
    }

    fn error(&self, error: Object, names: &Names) -> String {
        let [name, message] = [self.cx.names.name, self.cx.names.message].map(|key| self.text_of(error, key));
        // A subclass seldom sets its `name`.
        let name = name.unwrap_or_else(|| "Error".into());
        let mut text = match names.class.clone().filter(|class| name.ends_with("Error") && class != "Error") {
            Some(class) if class.contains(&name) => class,
            Some(class) => format!("{class} [{name}]"),
            None => name,
        };
        text.extend(message.filter(|message| !message.is_empty()).map(|message| format!(": {message}")));
        let frames = self.cx.frame_lines_of(error);
        let text = frames
            .filter(|_| !self.style.single_line)
            .map_or_else(|| format!("[{text}]"), |frames| format!("{text}{frames}"));
        text.replace('\n', &format!("\n{}", " ".repeat(self.indent)))
    }

    fn add_items(&mut self, object: Object, internals: &Internals, parts: &mut Parts) -> JsResult<()> {
        let omitted = match *internals {
            Internals::Map(size, items) | Internals::Pairs(size, items) => {
                for index in (0..items.len()).step_by(2) {
                    parts.entries.push(format!(
                        "{} => {}",
                        self.child(items.at(index))?,
                        self.child(items.at(index + 1))?
                    ));
                }
                size - parts.entries.len()
            }
            Internals::Set(size, items) | Internals::Iterator(_, size, items) => {
                (0..items.len())
                    .try_for_each(|index| self.child(items.at(index)).map(|text| parts.entries.push(text)))?;
                size - parts.entries.len()
            }
            Internals::Fields(items, is_hidden) => {
                for index in (0..items.len()).step_by(2) {
                    let name = self.key(items.at(index).to_key(self.cx)?);
                    let name = if is_hidden { format!("[{name}]") } else { name };
                    parts.entries.push(format!("{name}: {}", self.child(items.at(index + 1))?));
                }
                0
            }
            Internals::Holder(state, value) => {
                let state = state.map(|state| self.paint(Color::SPECIAL, state));
                let value = value.map(|value| self.child(value)).transpose()?;
                parts.entries.push(state.into_iter().chain(value).collect::<Vec<_>>().join(" "));
                0
            }
            _ => match object.downcast::<ArrayBuffer>() {
                Some(buffer) => {
                    parts.entries.extend([
                        self.bytes(object)?,
                        format!("[byteLength]: {}", self.primitive(buffer.length().into())),
                    ]);
                    0
                }
                None => self.add_elements(object, parts)?,
            },
        };
        parts.is_cut = omitted > 0;
        parts.entries.extend(parts.is_cut.then(|| format!("... {}", plural(omitted, "more item"))));
        Ok(())
    }

    fn bytes(&self, object: Object) -> JsResult<String> {
        let Some(buffer) = object.downcast::<ArrayBuffer>().filter(|buffer| !buffer.is_detached()) else {
            return Ok(self.paint(Color::SPECIAL, "(detached)"));
        };
        let (cx, length) = (self.cx, buffer.length());
        let prototype = cx.prototype(surmise_vm::BuiltinId::Uint8Array);
        let view =
            TypedArray::new(cx, prototype, surmise_vm::ElementType::Uint8, buffer, 0, Some(length.min(MAX_ITEMS)));
        let bytes = (0..).map_while(|index| view.element(cx, index)?.as_int()).map(|byte| format!("{byte:02x}"));
        let rest = (length > MAX_ITEMS).then(|| format!("... {}", plural(length - MAX_ITEMS, "more byte")));
        Ok(format!(
            "{}: <{}>",
            self.paint(Color::SPECIAL, "[Uint8Contents]"),
            bytes.chain(rest).collect::<Vec<_>>().join(" ")
        ))
    }

    /// Says how many elements were left out.
    fn add_elements(&mut self, list: Object, parts: &mut Parts) -> JsResult<usize> {
        let (length, mut index, mut keys) = (length_of(list), 0, None);
        while index < length && parts.entries.len() < MAX_ITEMS {
            let element = self.own(list, Key::index(index as u32))?;
            parts.is_numeric &= element.is_some_and(|it| it.value.is_number() || it.value.as_bigint().is_some());
            if element.is_some() {
                parts.entries.push(self.property(element)?);
                index += 1;
                continue;
            }
            let keys = match keys {
                Some(keys) => keys,
                None => *keys.insert(list.ordinary_own_keys(self.cx)?),
            };
            let later = keys.iter().filter_map(|key| Some(key.as_index()? as usize)).find(|&next| next > index);
            let next = later.unwrap_or(length).min(length);
            parts.entries.push(self.paint(Color::ABSENT, format!("<{}>", plural(next - index, "empty item"))));
            index = next;
        }
        Ok(length - index)
    }
}

fn wrapper_class(primitive: Value) -> &'static str {
    match primitive.unpack() {
        Unpacked::Boolean(_) => "Boolean",
        Unpacked::Number(_) => "Number",
        Unpacked::BigInt(_) => "BigInt",
        Unpacked::Symbol(_) => "Symbol",
        _ => "String",
    }
}

fn length_of(object: Object) -> usize {
    let typed = || object.cast::<TypedArray>()?.current_length();
    object.cast::<Array>().map(|array| array.len() as usize).or_else(typed).unwrap_or(0)
}

fn has_items(object: Object, internals: &Internals) -> bool {
    match *internals {
        Internals::Map(size, _) | Internals::Set(size, _) => size > 0,
        Internals::Iterator(_, size, _) | Internals::Pairs(size, _) => size > 0,
        Internals::Holder(..) | Internals::Fields(..) => true,
        _ => length_of(object) > 0 || object.downcast::<ArrayBuffer>().is_some(),
    }
}
