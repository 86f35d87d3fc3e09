//! Names for what runs on a script's behalf: built-ins, the runtime's operations, and the parser.

use rustc_hash::FxHashMap;
use surmise_explain::{Part, Routine, Tier};
use surmise_vm::bytecode::{Instr, RuntimeOp};
use surmise_vm::cache::Seen;
use surmise_vm::{self as vm, Body, Closure, Code, Manner, NativeFunction, Running, StackFrame, TraceEntry, Value};

#[derive(Default)]
pub(super) struct Routines {
    pub list: Vec<Routine>,
    by_name: FxHashMap<String, usize>,
    /// By the address of a built-in's method, or of its function's template.
    by_address: FxHashMap<usize, usize>,
}

/// Whether it is the copy of a built-in that serves one busy call.
pub(super) fn is_self_hosted(code: Code) -> bool {
    code.visible_place(0).0 != code
}

/// Such as `Shelf.add`, as in a stack trace.
pub(super) fn qualified_name(code: Code) -> Option<String> {
    TraceEntry::Code { code, offset: 0, manner: Manner::Called }.describe().qualified_name()
}

/// The commonest target of a call, looking through `call` and `apply`.
pub(super) fn usual_target(body: &Body, instr: Instr) -> Option<Value> {
    use Instr::{Call, CallForward, CallPlain, Construct};
    let (Call { site, .. } | CallPlain { site, .. } | CallForward { site, .. } | Construct { site, .. }) = instr else {
        return None;
    };
    let site = &body.call_sites[site.index()];
    let callee = site.first.get().callee.present()?;
    let is_forwarder = matches!(callee.intrinsic(), Some(vm::Intrinsic::FunctionCall | vm::Intrinsic::FunctionApply));
    if is_forwarder { site.forwarded()?.first.get().callee.present() } else { Some(callee) }
}

/// What Rust code does for an instruction that is no call.
fn operation_name(instr: Instr, seen: Seen) -> Option<&'static str> {
    use Instr::*;
    Some(match instr {
        GetProperty { .. } | GetElement { .. } | GetElementForIn { .. } | GetPrivate { .. } => "property lookup",
        In { .. } | GetGlobal { .. } => "property lookup",
        SetProperty { .. } | SetElement { .. } | SetPrivate { .. } | SetGlobal { .. } => "property store",
        DefineProperty { .. } | DefineElement { .. } | DefinePrivate { .. } => "property store",
        Add { .. } | AddInt { .. } if seen.contains(Seen::STRING) => "string concatenation",
        NewObject { .. }
        | NewArray { .. }
        | NewConstantArray { .. }
        | ArrayAppend { .. }
        | NewClosure { .. }
        | NewRegExp { .. } => "allocation",
        CreateThis { .. } | CreateRest { .. } | CreateArguments { .. } | NewEnvironment { .. } => "allocation",
        ForInPrepare { .. } | ForInNext { .. } => "for-in",
        InstanceOf { .. } => "instanceof",
        Throw { .. } | Catch { .. } => "throw and catch",
        Runtime { op, .. } => match op {
            RuntimeOp::CopyDataProperties | RuntimeOp::CloneObject => "object spread",
            RuntimeOp::AppendSpread => "array spread",
            RuntimeOp::CallSpread | RuntimeOp::ConstructSpread => "spread call",
            RuntimeOp::DeleteProperty => "delete",
            RuntimeOp::IteratorStep | RuntimeOp::IteratorClose => "iteration",
            RuntimeOp::ToString | RuntimeOp::ToPropertyKey => "conversion to string",
            RuntimeOp::CreateClass | RuntimeOp::DefineMethod => "class definition",
            RuntimeOp::DirectEval => "eval",
            _ => "runtime operation",
        },
        _ if instr.as_binary().is_some() && seen.contains(Seen::BIGINT) => "BigInt arithmetic",
        _ if instr.as_binary().is_some() => "arithmetic",
        _ if instr.as_compare().is_some() || instr.as_branch().is_some() => "comparison",
        _ => return None,
    })
}

impl Routines {
    fn named(&mut self, name: &str, part: Part) -> usize {
        if let Some(&known) = self.by_name.get(name) {
            return known;
        }
        self.by_name.insert(name.to_owned(), self.list.len());
        self.list.push(Routine { name: name.to_owned(), part });
        self.list.len() - 1
    }

    pub fn parsing(&mut self) -> usize {
        self.named("parsing", Part::Parser)
    }

    pub fn of_foreign_code(&mut self, vm: &vm::Context, address: usize) -> Option<usize> {
        Some(self.named(&vm.name_code_at(address)?, Part::WebAssembly))
    }

    pub fn of_builtin(&mut self, vm: &vm::Context, builtin: &Running) -> usize {
        let address = match builtin {
            Running::Native(method) => std::ptr::from_ref(*method).addr(),
            Running::Script(frame) => std::sync::Arc::as_ptr(frame.code.template()).addr(),
        };
        if let Some(&known) = self.by_address.get(&address) {
            return known;
        }
        let name = match builtin {
            Running::Native(method) => vm.qualified_name(method),
            Running::Script(frame) if is_self_hosted(frame.code) => {
                format!("{}.{}", frame.code.template().source.name(), frame.code.name())
            }
            Running::Script(frame) => qualified_name(frame.code).unwrap_or_else(|| "a built-in".to_owned()),
        };
        let routine = self.named(&name, Part::Builtin);
        self.by_address.insert(address, routine);
        routine
    }

    /// For a sample in Rust code that has no frame of its own, such as a leaf, a host function or a slow path.
    pub fn of_instruction(&mut self, vm: &vm::Context, frame: &StackFrame, tier: Tier) -> Option<usize> {
        let (body, index) = (frame.code.existing_body()?, frame.index as usize);
        let instr = body.bytecode.instrs[index];
        // The interpreter is Rust code too, and stays on an instruction until another takes a slow path.
        let is_compiled = tier != Tier::Interpreter;
        let Some(target) = usual_target(body, instr) else {
            let name = operation_name(instr, body.seen[index].get())?;
            return (is_compiled || name.ends_with("spread")).then(|| self.named(name, Part::Runtime));
        };
        if let Some(native) = target.downcast::<NativeFunction>() {
            return is_compiled.then(|| self.of_builtin(vm, &Running::Native(native.method)));
        }
        let function = target.as_object().filter(|object| object.cast::<Closure>().is_none())?;
        let shape = function.shape(vm);
        let name = function.load(shape.locate(shape.find(vm.names.name)?.slot)).as_string()?;
        name.is_interned().then(|| self.named(&name.excerpt(vm), Part::Builtin))
    }
}
