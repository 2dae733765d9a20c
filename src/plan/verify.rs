//! Checks what `run` takes on trust, for every plan of a debug build.

use super::*;

type Verdict = std::result::Result<(), String>;

macro_rules! require {
    ($condition:expr, $($fault:tt)+) => {
        if !$condition {
            return Err(format!($($fault)+));
        }
    };
}

/// What is known of a buffer or of scratch, between two phases.
#[derive(Clone, Copy, Default)]
struct State {
    is_allocated: bool,
    /// The elements that have been stored, or `usize::MAX` for a given array.
    written: usize,
}

pub(super) fn verify(plan: &Plan) -> Verdict {
    let given = |buffer: &Buffer| match buffer {
        Buffer::Given(_) => State { is_allocated: true, written: usize::MAX },
        Buffer::Temporary(..) => State::default(),
    };
    let mut states: Vec<State> = plan.buffers.iter().map(given).collect();
    for (index, pass) in plan.passes.iter().enumerate() {
        for &buffer in &pass.allocates {
            require!(
                !std::mem::replace(&mut states[buffer].is_allocated, true),
                "buffer {buffer} is allocated twice"
            );
        }
        let scratch = vec![State { is_allocated: true, written: 0 }; pass.operands.len()];
        let mut checker = Checker { plan, pass, buffers: &mut states, scratch };
        checker.pass().map_err(|fault| format!("in pass {}, {fault}", index + 1))?;
        pass.frees.iter().for_each(|&buffer| states[buffer] = State::default());
    }
    for ResultBuffer { buffer, dtype, layout } in &plan.results {
        let Buffer::Temporary(own, len) = plan.buffers[*buffer] else {
            return Err("a result is no temporary".into());
        };
        let is_filled = len == 0 || states[*buffer].written >= len && layout.is_dense(dtype.size());
        require!(
            own.size() == dtype.size() && layout.len() == len && is_filled,
            "buffer {buffer} is no whole result"
        );
        states[*buffer] = State::default();
    }
    let mut temporaries =
        plan.buffers.iter().zip(&states).filter(|of| matches!(of.0, Buffer::Temporary(..)));
    require!(temporaries.all(|(_, state)| !state.is_allocated), "a temporary is never freed");
    Ok(())
}

struct Checker<'a> {
    plan: &'a Plan,
    pass: &'a Pass,
    buffers: &'a mut [State],
    scratch: Vec<State>,
}

impl Checker<'_> {
    fn pass(&mut self) -> Verdict {
        let fold = match &self.pass.work {
            Work::Map(map) => return self.map(map, map.len),
            Work::Stencil(pass) => return self.stencil(pass),
            Work::Count(CountPass { map, bins, .. }) => {
                self.map(map, map.len)?;
                return self.store(bins, bins.elements.len());
            }
            Work::Fold(fold) => fold,
        };
        let (shape, [_, tiles, segments]) = (fold.shape, fold.cut.counts(fold.shape));
        for (index, phase) in fold.phases.iter().enumerate() {
            let is_later =
                index > 0 && phase.extent == Extent::Elements || phase.extent == Extent::Part;
            require!(!is_later || tiles * segments == 1, "a slab is not whole batches");
            let follows_scan =
                index > 0 && fold.phases[index - 1].sinks.iter().any(|sink| sink.is_scan);
            require!(
                follows_scan == (phase.extent == Extent::Pieces),
                "a scan lacks its last steps"
            );
            let len = match (phase.extent, &phase.map) {
                (Extent::Results, _) => shape.results(),
                (Extent::Part, Some(map)) => map.len.next_multiple_of(shape.batches),
                _ => shape.len(),
            };
            phase.map.iter().try_for_each(|map| self.map(map, len))?;
            for sink in &phase.sinks {
                require!(phase.extent == Extent::Elements, "a sink takes results");
                require!(
                    !sink.is_scan || phase.sinks.len() == 1 && segments == 1,
                    "a scan is shared or split"
                );
                require!(
                    sink.elements.iter().map(Stream::size).eq(sink
                        .reducer
                        .inputs()
                        .iter()
                        .map(|of| of.size())),
                    "a sink gets other elements"
                );
                // What the phase has just stored may be one part of a join.
                let stores = phase.map.iter().flat_map(|map| &map.stores);
                let is_older =
                    |stream: &&Stream| stores.clone().all(|store| store.stream != **stream);
                sink.elements
                    .iter()
                    .filter(is_older)
                    .try_for_each(|stream| self.load(stream, len))?;
                for (total, dtype) in sink.totals.iter().zip(sink.reducer.outputs()) {
                    let len = if sink.is_scan { shape.len() } else { shape.results() };
                    require!(
                        total.pattern == Pattern::Contiguous && total.size() == dtype.size(),
                        "a total has no place"
                    );
                    require!(
                        phase
                            .sinks
                            .iter()
                            .flat_map(|of| &of.elements)
                            .all(|of| of.source != total.source),
                        "a total overwrites elements"
                    );
                    self.store(total, len)?;
                }
            }
        }
        Ok(())
    }

    fn stencil(&mut self, pass: &StencilPass) -> Verdict {
        let stream = |placed: &Placed| {
            let elements = Strided::new(&placed.layout, 0..pass.reach.len(), placed.size);
            Stream::new(Source::Operand(placed.operand), placed.offset, elements)
        };
        let covered =
            pass.patches.all.iter().map(|(_, patch)| patch.shape.iter().product::<usize>());
        require!(covered.sum::<usize>() == pass.len(), "the patches are not the whole");
        for input in &pass.inputs {
            require!(
                pass.outputs.iter().all(|of| of.operand != input.operand),
                "a stencil overwrites its input"
            );
            self.load(&stream(input), pass.inputs[0].layout.len())?;
        }
        pass.outputs.iter().try_for_each(|output| self.store(&stream(output), pass.len()))
    }

    fn map(&mut self, map: &Map, len: usize) -> Verdict {
        let Program { loads, steps, homes, results, .. } = &map.program;
        require!(map.len == len, "a map has {} positions, not {len}", map.len);
        loads.iter().try_for_each(|load| self.load(load, len))?;
        // The size of each slot so far, where a constant suits any.
        let mut sizes: Vec<Option<usize>> = loads.iter().map(|load| Some(load.size())).collect();
        for home in &homes[loads.len()..] {
            if let Home::Constant(offset) = home {
                require!(offset / SPLAT_BYTES < self.plan.constants.len(), "a constant is missing");
                sizes.push(None);
            }
        }
        for step in steps {
            self.tables(step, loads)?;
            for (&slot, dtype) in step.inputs().iter().zip(step.of.kernel.inputs()) {
                let wanted = dtype.size() << usize::from(step.of.on_parts);
                let fits =
                    sizes.get(slot as usize).is_some_and(|size| size.is_none_or(|of| of == wanted));
                require!(fits, "{} reads slot {slot} too early, or as another size", step.of.name);
            }
            for (output, &slot) in step.outputs().iter().enumerate() {
                require!(
                    slot as usize == sizes.len(),
                    "{} writes slot {slot} out of turn",
                    step.of.name
                );
                sizes.push(Some(step.of.output_size(output)));
            }
        }
        for (Store { stream, .. }, &slot) in map.stores.iter().zip(results) {
            require!(
                slot >= loads.len() && sizes[slot] == Some(stream.size()),
                "slot {slot} cannot be stored"
            );
            let is_in_place = |load: &Stream| load.source != stream.source || load == stream;
            require!(
                loads.iter().all(is_in_place),
                "an array is read at other positions than it is written"
            );
            self.store(stream, len)?;
        }
        Ok(())
    }

    /// A table is the first input of a step that looks up, and has all that the step may read.
    fn tables(&mut self, step: &Step, loads: &[Stream]) -> Verdict {
        for (input, &slot) in step.inputs().iter().enumerate() {
            let table = loads.get(slot as usize).filter(|load| load.pattern == Pattern::Table);
            let size = step.of.kernel.inputs()[input].size();
            let axes = step.of.lookup.iter().filter(|_| input == 0).flat_map(|of| of.axes(size));
            let axes: Vec<_> = axes.collect();
            require!(table.is_some() != axes.is_empty(), "{} misuses a table", step.of.name);
            if let Some(mut all) = table.cloned() {
                all.elements.axes.retain(|axis| axis.1 != 0);
                all.elements.axes.extend(axes);
                self.load(&all, all.elements.len())?;
            }
        }
        Ok(())
    }

    fn load(&mut self, stream: &Stream, len: usize) -> Verdict {
        if let Some(extended) = &stream.extended {
            require!(stream.elements.len() == len, "an extended stream has other positions");
            let source = Stream::new(stream.source, stream.offset, extended.source(stream.size()));
            return self.load(&source, source.elements.len());
        }
        let Some((state, elements)) = self.within(stream, len)? else { return Ok(()) };
        require!(state.written >= elements, "{:?} is read before it is filled", stream.source);
        Ok(())
    }

    fn store(&mut self, stream: &Stream, len: usize) -> Verdict {
        let is_input = matches!(stream.source, Source::Operand(operand)
            if matches!(self.pass.operands[operand], Operand::Buffer(buffer)
                if matches!(self.plan.buffers[buffer], Buffer::Given(_))
                    && !(self.plan.inputs..self.plan.inputs + self.plan.outputs).contains(&buffer)));
        require!(!is_input, "an input is written");
        require!(
            stream.elements.axes.iter().all(|&(len, stride)| len == 1 || stride != 0),
            "a store repeats"
        );
        let (state, _) = self.within(stream, len)?.ok_or("a counter is written")?;
        state.written = state.written.saturating_add(len);
        Ok(())
    }

    /// Checks that a stream stays in its operand, and gives that one's state and number of elements.
    fn within(
        &mut self,
        stream: &Stream,
        len: usize,
    ) -> std::result::Result<Option<(&mut State, usize)>, String> {
        require!(
            stream.elements.len() == len,
            "a stream has {} elements, not {len}",
            stream.elements.len()
        );
        let Source::Operand(operand) = stream.source else { return Ok(None) };
        let (state, bytes, elements) = match (self.pass.operands[operand], &self.pass.work) {
            (Operand::Buffer(buffer), _) => {
                let (bytes, elements) = self.plan.buffers[buffer].extent();
                (&mut self.buffers[buffer], bytes, elements)
            }
            (Operand::Scratch { extent, size, .. }, Work::Fold(Fold { shape, .. })) => {
                let len = if extent == Extent::Results { shape.results() } else { shape.len() };
                (
                    &mut self.scratch[operand],
                    0..len.saturating_mul(size).min(isize::MAX as usize) as isize,
                    len,
                )
            }
            _ => return Err("a map has scratch for an operand".into()),
        };
        let reach = stream.elements.reach();
        let is_inside =
            bytes.start <= stream.offset + reach.start && stream.offset + reach.end <= bytes.end;
        require!(state.is_allocated && is_inside, "{:?} is used outside its memory", stream.source);
        Ok(Some((state, elements)))
    }
}
