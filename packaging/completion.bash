# Written by `make docs` from src/job/options/table.c and apps/voxcone. Edit those.

_voxcone() {
    local word=$2 flag=$3 command= words= typed
    for typed in "${COMP_WORDS[@]:1:COMP_CWORD-1}"; do
        [[ $command || $typed == -* || $typed == help ]] || command=$typed
    done
    # Bash makes three words of --flag=value.
    [[ $flag != = ]] || flag=${COMP_WORDS[COMP_CWORD - 2]}
    [[ $word != = ]] || word=

    if [[ $word == -* ]]; then
        words="--help --json --version"
        case $command in
        reconstruct|info|calibrate|preview|view|batch) words+=" --projections --layout
            --closing-frame --flat --flat-after --dark --white-level --input-kind --raw-shape
            --raw-type --raw-order --raw-header --metadata --vectors --roi --slices" ;;&
        demo|simulate|reconstruct|info|calibrate|preview|view|batch|bench) words+=" --views
            --columns --rows --rotate --flip --bin --beam --sod --sdd --pixel-size --center
            --center-row --tilt --axis-shift --axis-lean --feed --detector --arc --angle-step
            --start-angle --endpoint --angles --angle-unit --direction --voxel-size --offset
            --thickness" ;;&
        demo|reconstruct|info|calibrate|preview|view|batch|bench) words+=" --use-views --skip-views
            --shifts --rolls --angle-errors --align --align-width --heights --stack-shifts
            --stack-turns --mask --outliers --outlier-threshold --drift --paganin --energy
            --propagation-distance --rings --ring-width --beam-hardening --metal --smooth
            --sample-diameter --sample-x --sample-y --filter --cutoff --method --iterations
            --tv-weight --mbir-weight --tolerance --start-from --compression --tiff-layout --devices
            --executor --lanes --batch --memory --gpu-memory --slab-slices --scratch" ;;&
        demo|simulate|reconstruct|info|calibrate|preview|view|batch|bench|resample) words+=" --size"
            ;;&
        reconstruct|info|preview|view|batch) words+=" --value-map" ;;&
        reconstruct|info|view|batch) words+=" --output-type --output-range" ;;&
        demo|reconstruct|info|batch) words+=" --report" ;;&
        demo|simulate|bench) words+=" --phantom --projector --noise --seed" ;;&
        simulate) words+=" --volume --output" ;;&
        fft) words+=" --rank --inverse --real --verify --timing --repeat" ;;&
        blur) words+=" --sigma --order --axis --edge --verify --timing --repeat" ;;&
        resample) words+=" --matrix --interpolation --address --verify --timing --repeat" ;;&
        blur|resample) words+=" --color" ;;&
        batchnorm) words+=" --gamma --beta --epsilon --mean --variance --verify --timing --repeat"
            ;;&
        demo|simulate|reconstruct|info|calibrate|preview|view|batch|bench|fft|blur|resample|batchnorm)
            words+=" --backend --threads" ;;&
        demo|reconstruct|info|calibrate|preview|view|batch|bench|resample) words+=" --precision" ;;&
        demo|reconstruct|info|calibrate|preview|view|batch|bench|blur|resample|batchnorm) words+="
            --instruction-set" ;;&
        reconstruct|info) words+=" --dot --part" ;;&
        reconstruct|info|batch) words+=" --checkpoint --resume" ;;&
        reconstruct|info|view) words+=" --watch --expect-views --quiet-time --watch-preview" ;;&
        simulate|reconstruct|info|calibrate|preview|view|batch) words+=" --config" ;;&
        demo|simulate|reconstruct|info|calibrate|preview|batch|fft|blur|resample|batchnorm) words+="
            --force" ;;&
        demo|simulate|reconstruct|info|calibrate|preview|batch|bench|fft|blur|resample|batchnorm)
            words+=" --strict --allow" ;;&
        demo) words+=" --output" ;;&
        reconstruct) words+=" --output" ;;&
        info) words+=" --write-ini --inspect" ;;&
        calibrate) words+=" --write-ini" ;;&
        preview) words+=" --output --vary" ;;&
        view) words+=" --port --no-open --output" ;;&
        batch) words+=" --output --update" ;;&
        devices) words+=" --check" ;;&
        bench) words+=" --job --repeat --counts" ;;&
        esac
    elif [[ ! $command ]]; then
        words="demo simulate reconstruct info calibrate preview view batch devices bench fft blur resample batchnorm"
    else
        case $flag in
        --layout) words+=" views sinograms" ;;
        --closing-frame) words+=" keep drop" ;;
        --rotate) words+=" 0 90 180 270" ;;
        --flip) words+=" none columns rows" ;;
        --white-level) words+=" auto" ;;
        --input-kind) words+=" counts attenuation" ;;
        --raw-type) words+=" uint8 uint16 uint32 int8 int16 int32 float32 float64" ;;
        --raw-order) words+=" little big" ;;
        --beam) words+=" cone parallel" ;;
        --center) words+=" auto metadata" ;;
        --center-row) words+=" metadata" ;;
        --tilt) words+=" auto metadata" ;;
        --detector) words+=" flat curved" ;;
        --align) words+=" none shifts poses" ;;
        --endpoint) words+=" yes no" ;;
        --angle-unit) words+=" deg rad" ;;
        --direction) words+=" normal reversed" ;;
        --heights) words+=" auto metadata" ;;
        --stack-shifts) words+=" auto" ;;
        --stack-turns) words+=" auto" ;;
        --mask) words+=" fov none" ;;
        --outliers) words+=" yes no" ;;
        --drift) words+=" none air flats" ;;
        --rings) words+=" none mean sort" ;;
        --beam-hardening) words+=" auto" ;;
        --metal) words+=" none auto" ;;
        --sample-diameter) words+=" auto" ;;
        --sample-x) words+=" auto" ;;
        --sample-y) words+=" auto" ;;
        --filter) words+=" ram-lak shepp-logan cosine hamming hann" ;;
        --method) words+=" fdk sirt cgls tv mbir" ;;
        --start-from) words+=" fdk zero" ;;
        --output-type) words+=" float32 uint16 int16 uint8" ;;
        --output-range) words+=" auto" ;;
        --compression) words+=" none fast small" ;;
        --tiff-layout) words+=" standard imagej" ;;
        --projector) words+=" exact voxels" ;;
        --rank) words+=" 1 2 3" ;;
        --order) words+=" 0 1 2" ;;
        --edge) words+=" clamp zero" ;;
        --interpolation) words+=" point linear" ;;
        --address) words+=" wrap clamp mirror border" ;;
        --color) words+=" yes no" ;;
        --backend) words+=" auto cpu cuda hip" ;;
        --devices) words+=" all" ;;
        --precision) words+=" fast exact draft" ;;
        --threads) words+=" auto" ;;
        --instruction-set) words+=" auto avx512 avx2 portable" ;;
        --executor) words+=" auto streams capture graph" ;;
        --lanes) words+=" auto" ;;
        --batch) words+=" auto" ;;
        --slab-slices) words+=" auto" ;;
        --checkpoint) words+=" auto none" ;;
        --job) words+=" small launches cpu A B C" ;;
        esac
    fi
    mapfile -t COMPREPLY < <(compgen -W "$words" -- "$word")
}

# Where nothing is offered, bash completes the names of files.
complete -o default -F _voxcone voxcone
