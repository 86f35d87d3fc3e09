//! The reviver of `JSON.parse`: <https://tc39.es/ecma262/#sec-internalizejsonproperty>
//!
//! A reviver is shown the source text of each primitive, unless it has itself put another value in that place. So the
//! parser records what it made, and the walk follows that record for as long as the values still agree with it.

use std::ops::Range;

use rustc_hash::FxHashMap;
use surmise_vm::operations::same_value;
use surmise_vm::{Context, Footprint, JsResult, JsString, Key, List, Object, RecordLayout, Value, keep_alive};

struct Node {
    value: Value,
    /// Where a primitive stands in the text.
    source: Range<usize>,
    /// Indices of nodes.
    members: FxHashMap<Key, usize>,
}

pub struct Record {
    text: JsString,
    nodes: Vec<Node>,
    /// The nodes whose container is still open. In the end, the root alone.
    pending: Vec<usize>,
    /// Keeps the values and keys of `nodes` alive.
    roots: List,
    claim: Footprint,
}

impl Record {
    pub fn new(cx: &Context, text: JsString) -> Record {
        Record { text, nodes: Vec::new(), pending: Vec::new(), roots: List::new(cx), claim: Footprint::default() }
    }

    fn add(&mut self, cx: &Context, node: Node) -> JsResult<()> {
        self.roots.push(cx, node.value)?;
        self.pending.push(self.nodes.len());
        self.nodes.push(node);
        // A node is also listed among its container's members, in a table that may be half empty.
        cx.extend_claim(&self.claim, self.nodes.len() * (size_of::<Node>() + 2 * size_of::<(Key, usize)>()))
    }

    pub fn add_leaf(&mut self, cx: &Context, value: Value, source: Range<usize>) -> JsResult<()> {
        self.add(cx, Node { value, source, members: FxHashMap::default() })
    }

    /// Records the container of the last `count` values. An array has no `keys`.
    pub fn add_container(&mut self, cx: &Context, value: Value, count: usize, keys: &[Key]) -> JsResult<()> {
        keys.iter().try_for_each(|key| self.roots.push(cx, key.raw()))?;
        let keys = keys.iter().copied().chain((0..count as u32).map(Key::index));
        let members = keys.zip(self.pending.drain(self.pending.len() - count..)).collect();
        self.add(cx, Node { value, source: 0..0, members })
    }

    /// Runs `reviver` over `root`, the value that was recorded last.
    pub fn revive(&self, cx: &Context, reviver: Object, root: Value) -> JsResult<Value> {
        let result = self.visit(cx, reviver, super::root_holder(cx, root)?, cx.names.empty, self.nodes.last());
        keep_alive(self.roots);
        result
    }

    fn visit(&self, cx: &Context, reviver: Object, holder: Object, key: Key, node: Option<&Node>) -> JsResult<Value> {
        static WITH_SOURCE: RecordLayout = RecordLayout(&["source"]);
        cx.check_stack()?;
        let value = holder.get(cx, key)?;
        let node = node.filter(|node| same_value(cx, node.value, value));
        if let Some(object) = value.as_object() {
            let revise = |key: Key| {
                let member = node.and_then(|node| node.members.get(&key)).map(|&index| &self.nodes[index]);
                match self.visit(cx, reviver, object, key, member)?.defined() {
                    Some(revived) => object.try_create_data_property(cx, key, revived).map(drop),
                    None => object.delete(cx, key).map(drop),
                }
            };
            if value.is_array(cx)? {
                (0..object.length(cx)?).try_for_each(|index| revise(Key::integer(cx, index)))?;
            } else {
                object.enumerable_names(cx)?.iter().try_for_each(|name| revise(name.to_key(cx)?))?;
            }
        }
        let context = match node.filter(|_| !value.is_object()) {
            Some(Node { source, .. }) => {
                cx.record(&WITH_SOURCE, &[self.text.slice(cx, source.start, source.end).into()])
            }
            None => Object::new(cx),
        };
        reviver.call(cx, holder.into(), &[key.to_value(cx), value, context.into()])
    }
}
