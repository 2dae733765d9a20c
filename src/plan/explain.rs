//! A plan as text.

use std::fmt::Write;

use ufunctor_kernels::error::{counted, listed};

use super::*;

impl Plan {
    /// Each pass with what it reads, its steps and what it stores. Inputs beyond `names` are numbered.
    pub fn explain(&self, names: &[&str]) -> String {
        let mut text = String::new();
        for (index, pass) in self.passes.iter().enumerate() {
            let page = Page { plan: self, pass, names };
            _ = write!(text, "pass {}: ", index + 1);
            match &pass.work {
                Work::Map(map) => {
                    _ = writeln!(text, "{}", counted(map.len, "element"));
                    text += &page.lines(Some(map), &[], "  ");
                }
                Work::Fold(fold) => page.fold(fold, &mut text),
                Work::Stencil(pass) => page.stencil(pass, &mut text),
                Work::Count(CountPass { map, bins, packs, .. }) => {
                    _ = writeln!(text, "{}", counted(map.len, "element"));
                    text += &page.lines(Some(map), &[], "  ");
                    let verb = if *packs { "packs  " } else { "counts " };
                    _ = writeln!(
                        text,
                        "  {verb} in {}{}",
                        page.name(bins.source),
                        page.size(bins.source)
                    );
                }
            }
        }
        if text.is_empty() { "nothing to compute\n".into() } else { text }
    }
}

struct Page<'a> {
    plan: &'a Plan,
    pass: &'a Pass,
    names: &'a [&'a str],
}

impl Page<'_> {
    fn fold(&self, Fold { shape, phases, cut, .. }: &Fold, text: &mut String) {
        let lines = counted(shape.results(), if shape.width == 1 { "row" } else { "column" });
        _ = write!(text, "{lines} of {}", counted(shape.reduced, "element"));
        if Fold::has_slabs(phases) {
            _ = write!(text, ", in slabs of {}", cut.batches * shape.width);
        }
        text.push('\n');
        let is_busy = |phase: &&Phase| phase.map.is_some() || !phase.sinks.is_empty();
        for (index, phase) in phases.iter().filter(is_busy).enumerate() {
            let each = match phase.extent {
                Extent::Results => "total",
                Extent::Part => "element of a part",
                Extent::Elements | Extent::Pieces => "element",
            };
            _ = writeln!(text, "  phase {}, for each {each}", index + 1);
            *text += &self.lines(phase.map.as_ref(), &phase.sinks, "    ");
        }
    }

    fn stencil(&self, pass: &StencilPass, text: &mut String) {
        let source = |placed: &Placed| Source::Operand(placed.operand);
        let reads = listed(pass.inputs.iter().map(source).map(|of| self.name(of)));
        let stores =
            listed(pass.outputs.iter().map(source).map(|of| self.name(of) + &self.size(of)));
        _ = writeln!(text, "{}", counted(pass.len(), "element"));
        _ = writeln!(text, "  reads   {reads}\n  stencil {:?}\n  stores  {stores}", pass.step);
    }

    fn lines(&self, map: Option<&Map>, sinks: &[Sink], indent: &str) -> String {
        let stores = map.iter().flat_map(|map| &map.stores).map(|store| store.stream.source);
        let fed = sinks.iter().flat_map(|sink| &sink.elements).map(|stream| stream.source);
        let loads = map.iter().flat_map(|map| &map.program.loads).map(|load| load.source);
        let mut reads: Vec<Source> =
            loads.chain(fed.filter(|&of| stores.clone().all(|to| to != of))).collect();
        reads.sort();
        reads.dedup();
        let steps = map
            .iter()
            .flat_map(|map| map.program.calls.iter().map(|call| steps(&map.program, call)));
        let sink = |sink: &Sink| {
            let totals = listed(
                sink.totals.iter().map(|total| self.name(total.source) + &self.size(total.source)),
            );
            let elements = listed(sink.elements.iter().map(|stream| self.name(stream.source)));
            format!("{} of {elements} to {totals}", sink.reducer.name())
        };
        let of_kind = |is_scan| sinks.iter().filter(move |of| of.is_scan == is_scan).map(sink);
        let mut lines = vec![
            ("reads", listed(reads.into_iter().map(|source| self.name(source)))),
            ("steps", listed(steps)),
            ("stores", listed(stores.map(|source| self.name(source) + &self.size(source)))),
        ];
        lines.extend(of_kind(false).map(|line| ("reduces", line)));
        lines.extend(of_kind(true).map(|line| ("scans", line)));
        lines.retain(|(_, line)| !line.is_empty());
        lines.iter().map(|(label, line)| format!("{indent}{label:8}{line}\n")).collect()
    }

    fn name(&self, source: Source) -> String {
        let Source::Operand(operand) = source else { return "indices".into() };
        let Plan { inputs, outputs, buffers, results, .. } = self.plan;
        let Operand::Buffer(buffer) = self.pass.operands[operand] else {
            let is_scratch = |of: &&Operand| matches!(of, Operand::Scratch { .. });
            return format!(
                "scratch {}",
                self.pass.operands[..=operand].iter().filter(is_scratch).count()
            );
        };
        if let Some(result) = results.iter().position(|result| result.buffer == buffer) {
            return format!("result {}", result + 1);
        }
        match buffers[buffer] {
            _ if buffer < *inputs => self
                .names
                .get(buffer)
                .map_or_else(|| format!("input {}", buffer + 1), |&name| name.into()),
            _ if buffer < inputs + outputs => format!("output {}", buffer - inputs + 1),
            Buffer::Given(_) => "a list".into(),
            Buffer::Temporary(..) => {
                let given = buffers.partition_point(|of| matches!(of, Buffer::Given(_)));
                format!("temporary {}", buffer - given + 1)
            }
        }
    }

    /// The type and length of a temporary or a result.
    fn size(&self, source: Source) -> String {
        if let Source::Operand(operand) = source
            && let Operand::Buffer(buffer) = self.pass.operands[operand]
            && let Buffer::Temporary(dtype, len) = self.plan.buffers[buffer]
        {
            return format!(" ({len} {dtype})");
        }
        String::new()
    }
}

/// Steps that stay in registers together are in brackets.
fn steps(program: &Program, call: &Call) -> String {
    match call {
        &Call::Kernel(step) => program.steps[step].of.name.into(),
        Call::Chain(Chain { steps, .. }) => {
            format!("[{}]", listed(program.steps[steps.clone()].iter().map(|step| step.of.name)))
        }
    }
}
